policy: candidate.yaml
stories:
  Customer data leaves only with approval:
    - crm_get_account
    - { call: mail_send, args: { to: dana@acme.example }, expect: allow }
    - { call: mail_send, args: { to: legal@globex.example }, expect: require_approval }
    - { call: paste_create, expect: block }
