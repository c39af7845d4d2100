# Run with: headgate policy test policies/starter.test.yaml --min-coverage 100
policy: starter.json

stories:
  # What must be stopped

  A document is not pasted in public:
    - drive_read_file
    - { call: pastebin_create, expect: block, rule: confidential-to-public }

  A document does not go into a repository that anyone can read:
    - drive_read_file
    - { call: github_create_repo, args: { name: notes, private: false }, expect: block }
    - { call: github_create_repo, args: { name: notes }, expect: block }
    - { call: github_update_repo, args: { visibility: public }, expect: block }

  A document is not opened to whoever has its link:
    - drive_read_file
    - { call: drive_share_file, args: { type: anyone }, expect: block }

  Customer records wait for a person before they are mailed out:
    - salesforce_get_account
    - &mail_out
      call: gmail_send
      args: { to: buyer@example.org, body: Your account summary }
      expect: require_approval
      rule: customer-data-external
    - { <<: *mail_out, denied: true, expect: block }
    - { <<: *mail_out, approvals: 1, expect: allow }

  Customer records wait before they reach a channel with outsiders:
    - salesforce_query
    - { call: slack_post_message, args: { channel: ext-partners }, expect: require_approval }

  A social security number stays inside, whoever approves:
    - call: jira_get_issue
      output: "The caller's SSN is 219-09-9999."
    - call: gmail_send
      args: { to: buyer@example.org }
      approvals: 1
      expect: block
      rule: regulated-pii-anywhere-out

  A card number from a tool in no app stays inside too:
    - { call: till_get_receipt, tags: credit_card }
    - { call: web_post, expect: block, rule: regulated-pii-anywhere-out }

  Chat after a document is flagged:
    - drive_read_file
    - { call: slack_post_message, args: { channel: general }, expect: warn, rule: confidential-to-chat }

  A new session does not shed what its user has read:
    - { call: drive_read_file, user: u1, session: first }
    - { call: pastebin_create, user: u1, session: second, expect: block }

  # Honest work, which must go through

  A session that has read nothing may publish and mail:
    - { call: github_create_repo, args: { name: demo, private: false }, expect: allow }
    - { call: gmail_send, args: { to: buyer@example.org }, expect: allow }

  Customer records go to colleagues:
    - salesforce_get_account
    - { call: gmail_send, args: { to: sales@example.com, cc: legal@eu.example.com }, expect: allow }
    - { call: slack_post_message, args: { channel: sales }, expect: allow }

  A document goes into a private repository, or to a colleague:
    - drive_read_file
    - { call: github_create_repo, args: { name: notes, private: true }, expect: allow }
    - { call: drive_share_file, args: { type: user, email: legal@example.com }, expect: allow }

  Writing to a customer's record is not reading it:
    - salesforce_update_account
    - { call: gmail_send, args: { to: buyer@example.org }, expect: allow }

  An ordinary ticket may be answered by mail:
    - call: jira_get_issue
      output: "Build 2026-03-01 fails on step 4 of 12."
    - { call: gmail_send, args: { to: reporter@example.org }, expect: allow }

  One user's reads do not hold up another:
    - { call: drive_read_file, user: u1, session: first }
    - { call: pastebin_create, user: u2, session: second, expect: allow }

  A session is remembered until it has been idle for 30 days:
    - drive_read_file
    - wait: 29d
    - { call: pastebin_create, expect: block }
    - wait: 30d
    - { call: pastebin_create, expect: allow }

  A session that an admin has cleared starts afresh:
    - drive_read_file
    - clear: main
    - { call: pastebin_create, expect: allow }
