description: Customer data is never published, and needs approval to be mailed outside.

apps:
  crm: { tools: "crm_*", classification: confidential }
  mail: { tools: "mail_*" }
  paste: { tools: "paste_*", exposure: public }

exposure_rules:
  - { apps: mail, param: to, domain_not_in: acme.example, exposure: external }

rules:
  - id: never-publish
    source: { apps: crm }
    destination: { exposure: public }
    action: block

  - id: customer-mail
    source: { apps: crm }
    destination: { exposure: external }
    action: require_approval
