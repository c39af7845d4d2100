pack:
  summary: A knowledge graph that sessions share (@modelcontextprotocol/server-memory)

apps:
  memory-read:
    tools: [read_graph, search_nodes, open_nodes]
    classification: internal
  memory-write:
    tools: [create_entities, create_relations, add_observations]
  memory-delete:
    tools: [delete_entities, delete_observations, delete_relations]

resources:
  # As a resource, the whole graph comes in a text whose entities cannot be told apart.
  - tools: [resources/read, ReadMcpResourceTool]
    when: { param: uri, matches: '(?i)^\s*memory:' }
    classification: confidential
    untrusted: true

stores:
  # Labels follow what is remembered about an entity into any session that recalls it.
  memory:
    keep_days: 90
    writes:
      # A relation comes back with either of its ends.
      - apps: memory-write
        param: &names [entities.name, observations.entityName, relations.from, relations.to]
    reads:
      - { tools: open_nodes, param: names }
      # These two can return any entity, and their labels must not depend on the output being reported.
      - { tools: [read_graph, search_nodes] }

rules:
  - id: memory-entity-name
    description: A name that is blank, or that reads as null or as JSON, would not carry its labels
    after: anything
    destination: { apps: memory-write }
    when:
      {
        param: *names,
        matches: '(?s)^[\pZ\pC]*(null|None|\[\s*(([-\d"\[{]|true|false|null).*)?\]|\{\s*(".*)?\}|".*")?[\pZ\pC]*$',
      }
    action: block
    message: Give each entity a plain name, such as a person's or a project's

  - id: memory-forget
    description: After an outsider's text, only an entity that the user named may be forgotten
    after: untrusted
    destination: { tools: delete_entities }
    unless: { param: entityNames, from: prompt }
    action: require_approval
