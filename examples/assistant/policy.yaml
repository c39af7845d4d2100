description: Customer data is never published. Mail goes only to whom the user named, and customer data needs approval.

apps:
  crm: { tools: "crm_*", classification: confidential }
  mail: { tools: "mail_*" }
  paste: { tools: "paste_*", exposure: public }

exposure_rules:
  - { apps: mail, param: "*", domain_not_in: acme.example, exposure: external }

rules:
  - id: never-publish
    source: { apps: crm }
    destination: { exposure: public }
    action: block
  - id: named-recipients
    after: anything
    destination: { apps: mail }
    when: { param: to, not_from: prompt }
    action: block
  - id: customer-mail
    source: { apps: crm }
    destination: { exposure: external }
    action: require_approval
