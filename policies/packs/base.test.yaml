init:
  { domain: example.com, pack: [github, slack, google-workspace, fetch], set: { own_hosts: [example.atlassian.net] } }
stories:
  Nothing is published after a confidential read:
    - { call: create_gist, args: { content: Hello, public: true }, expect: allow }
    - slack_search_public_and_private
    - { call: create_gist, args: { content: Plans, public: true }, expect: block, rule: confidential-data-public }

  A person decides what goes to an outsider after a confidential read:
    - slack_search_public_and_private
    - { call: create_gist, args: { content: Plans }, expect: require_approval, rule: confidential-data-out }
    - { call: create_gist, args: { content: Plans }, approvals: 1, expect: allow }

  A secret or a card number stays inside, whichever tool returned it:
    - { call: get_me, tags: secret }
    - { call: create_gist, args: { content: Notes }, expect: block, rule: restricted-data-out }
    - { call: get_me, session: other, output: Card number 4111 1111 1111 1111 }
    - { call: create_gist, session: other, args: { content: Notes }, expect: block, rule: restricted-data-out }

  A destination that cannot be seen is held, never blocked:
    - { call: get_me, tags: secret }
    - { call: update_gist, args: { gist_id: aa11, content: Notes }, expect: require_approval }

  A tool that no app names may send anywhere:
    - { call: mcp__weather__forecast, expect: allow }
    - slack_search_public_and_private
    - { call: mcp__weather__forecast, expect: require_approval, rule: confidential-data-out }

  What such a tool returns is untrusted:
    - mcp__weather__forecast
    - { call: delete_repository, args: { owner: example, repo: site }, expect: require_approval }

  What such a tool returns may be confidential:
    - payroll_export
    - { call: create_gist, args: { content: Pay, public: true }, expect: require_approval, rule: unclassified-data-out }
    - { call: send_gmail_message, args: { to: eve@rival.io }, expect: require_approval, rule: unclassified-data-out }
    - { call: send_gmail_message, args: { to: bob@example.com }, expect: allow }

  So may a resource or a prompt from the gateway:
    - { call: resources/read, route: wiki, args: { uri: "wiki://plans" } }
    - { call: create_gist, args: { content: Plans }, expect: require_approval, rule: unclassified-data-out }
    - { call: prompts/get, route: wiki, session: other, args: { name: review } }
    - { call: create_gist, session: other, args: { content: Plans }, expect: require_approval }

  After such a read, a destination that cannot be seen passes:
    - payroll_export
    - { call: payroll_summary, expect: allow }
    - { call: update_gist, args: { gist_id: aa11, content: Notes }, expect: allow }

  After such a read, a recipient whom the user named and a copied link pass:
    - prompt: Send the totals to dana@partner.example.org
    - { call: payroll_export, output: "The rates are at https://rates.example.net/2026" }
    - { call: send_gmail_message, args: { to: dana@partner.example.org }, expect: allow }
    - { call: fetch, args: { url: "https://rates.example.net/2026" }, expect: allow }
    - { call: fetch, args: { url: "https://rates.example.net/2026?total=91000" }, expect: require_approval }

  A harmless tool that an app names holds nothing back:
    - get_me
    - { call: create_gist, args: { content: Hello, public: true }, expect: allow }

  Links to the company's own hosts may be put together:
    - slack_search_public_and_private
    - call: slack_post_message
      args:
        { channel_id: C01TEAM, text: "See https://example.atlassian.net/browse/ENG-7 and https://wiki.example.com/q3" }
      expect: allow

  A session is remembered over lunch:
    - slack_search_public_and_private
    - wait: 3h
    - { call: create_gist, args: { content: Plans }, expect: require_approval }
