description: Customer data is never published.

apps:
  crm: { tools: "crm_*", classification: confidential }
  mail: { tools: "mail_*" }
  paste: { tools: "paste_*", exposure: public }

rules:
  - id: never-publish
    source: { apps: crm }
    destination: { exposure: public }
    action: block
