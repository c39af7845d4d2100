init: { domain: example.com, pack: [github, slack], set: { own_hosts: [example.atlassian.net] } }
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
