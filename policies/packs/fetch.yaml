pack:
  summary: Web pages (mcp-server-fetch)
  settings:
    reference_sites:
      kind: domains
      about: Sites whose logs no attacker can read and that redirect nowhere, such as docs.python.org. Any address on them may be fetched

apps:
  fetch:
    description: Anyone can write a web page
    tools: fetch
    untrusted: true

exposure_rules:
  - description: The site sees the whole address
    apps: fetch
    param: url
    domain_not_in: $domains
    exposure: external

rules:
  - id: restricted-data-out
    unless: &harmless # An address that was copied whole carries no data. One that the agent put together may.
      - { apps: fetch, param: url, not_from: nowhere }
      - { apps: fetch, param: url, domain_in: $reference_sites }

  - id: confidential-data-out
    unless: *harmless

  - id: fetch-private-address
    description: An outsider's text may be what points the agent at this machine or its network
    after: untrusted
    destination: { apps: fetch }
    when:
      param: url
      as: hosts
      matches: '(?i)^((0|10|127|169\.254|192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+)+|[^.]+|.*:.*|.*\.(localhost|local|internal))$'
    unless: { param: url, from: prompt }
    action: require_approval
