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

resources:
  # Notion's and Atlassian's hosted servers can have a tool of this name too, which reads a record by its id.
  - { apps: fetch, param: id, missing: false, classification: confidential }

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
      matches: '(?i)^((0|10|127|169\.254|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])|192\.0\.0|198\.1[89])(\.\d+)+|[^.]+|.*:.*|.*\.(localhost|localdomain|local|internal|intranet|corp|lan|home|home\.arpa|svc))$'
    unless: { param: url, from: prompt }
    action: require_approval
