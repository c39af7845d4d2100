pack:
  summary: Pages and databases (@notionhq/notion-mcp-server, Notion's hosted server)
  settings:
    shared_pages:
      about: Ids of the pages and databases that guests or the public can read, each with and without its dashes. Any other counts as inside

apps:
  notion-read:
    description: Pages hold uploads, clipped web pages, answers to forms and guests' edits
    tools:
      [
        API-post-search,
        "API-retrieve-*",
        API-get-block-children,
        API-query-data-source,
        API-post-database-query,
        API-list-data-source-templates,
        notion-search,
        notion-fetch,
        notion-get-comments,
        "notion-query-*",
      ]
    classification: confidential
    untrusted: true
  notion-write:
    tools:
      [
        API-post-page,
        API-patch-page,
        API-patch-block-children,
        API-update-a-block,
        API-update-page-markdown,
        API-create-a-comment,
        API-move-page,
        API-create-a-data-source,
        API-update-a-data-source,
        notion-create-pages,
        notion-update-page,
        notion-create-comment,
        notion-move-pages,
        notion-duplicate-page,
        notion-create-database,
        notion-update-database,
      ]
  notion-other:
    tools: [API-delete-a-block, API-get-user, API-get-users, API-get-self, notion-get-users, notion-get-teams]

exposure_rules:
  - description: A page that outsiders can read
    apps: notion-write
    param: [page_id, block_id, data_source_id, parent, new_parent, data.page_id]
    in: $shared_pages
    exposure: external

resources:
  # A page that is moved takes the readers of its new parent, and the session need not have read it.
  - { tools: [API-move-page, notion-move-pages], classification: confidential, access: send }

trusted_fields:
  # Notion writes this link, so passing it on is not building one.
  - { tools: API-post-page, fields: url, as: links }

rules:
  - id: notion-built-link
    description: Notion fetches images and embeds, so a link that the agent put together can carry data out
    source: { min_classification: confidential }
    after: untrusted
    destination: { apps: notion-write }
    when: { param: "*", as: links, from: nowhere }
    action: require_approval

  - id: notion-trash
    description: After an outsider's text, only a page that the user named may go to the trash
    after: untrusted
    destination: { tools: API-patch-page }
    when: { param: [in_trash, archived], not_equals: false }
    unless: { param: page_id, from: prompt }
    action: require_approval
