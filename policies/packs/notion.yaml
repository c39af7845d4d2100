pack:
  summary: Pages and databases (@notionhq/notion-mcp-server, Notion's hosted server)
  settings:
    shared_pages:
      about: Ids of the pages and databases that guests or the public can read, each with and without its dashes. Without them, every page counts as inside
    private_pages:
      about: Ids of the pages and databases that are under no shared page, written in the same way. With shared pages, a write to an unlisted page is held after a confidential read, unless the user named it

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
        "notion-search*",
        "notion-*-search",
        notion-fetch,
        "notion-query-*",
        "notion-list-*",
        "notion-download-*",
        notion-get-comments,
        notion-get-async-task,
        notion-get-file-download-urls,
        notion-get-suggested-edit,
        notion-get-version-changes,
        notion-get-enabled-skills,
        notion-view-version,
        notion-get-session-status,
        notion-read-session-event,
        notion-wait-session,
        "notion-calendar-list-*",
      ]
    classification: confidential
    untrusted: true
  notion-people:
    description: Guests write their own names
    tools: [API-get-user, API-get-users, notion-get-users, notion-get-teams, notion-get-groups]
    classification: internal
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
        notion-update-data-source,
        notion-update-comment,
        notion-create-suggested-edit,
        notion-create-meeting-note,
        notion-create-view,
        notion-update-view,
        notion-create-folder,
        notion-update-folder,
        notion-create-attachment,
        notion-create-file-upload,
      ]
  notion-unseen:
    description: Notion's agents have tools of their own, and an event goes to its guests
    tools:
      [
        notion-spawn-session,
        notion-send-message-to-session,
        notion-calendar-create-events,
        notion-calendar-update-events,
      ]
    exposure: unknown
    classification: confidential
    untrusted: true
  notion-delete:
    description: A page is a block too, so deleting a block can trash one
    tools: [API-delete-a-block, "notion-delete-*", notion-restore-version, notion-calendar-cancel-events]
  notion-other:
    tools:
      [
        API-get-self,
        notion-get-self,
        notion-get-tool-access,
        notion-restore-pages,
        notion-set-comment-reaction,
        notion-set-discussion-resolved,
        notion-update-page-favorites,
        notion-stop-session,
      ]

exposure_rules:
  - description: A page that outsiders can read
    apps: notion-write
    param: [page_id, block_id, data_source_id, database_id, parent_page_id, parent, new_parent, data.page_id]
    in: $shared_pages
    exposure: external
  - description: A page, a block or a discussion may be under a shared page, and a link may lead to one
    apps: notion-write
    when:
      # This leaves the entry out of a policy with no shared pages.
      - { param: "*", not_in: $shared_pages }
      - param:
          &ids [
            "**.page_id",
            "**.block_id",
            "**.data_source_id",
            "**.database_id",
            parent_page_id,
            discussion_id,
            comment_id,
            view_id,
          ]
        not_in: [$shared_pages, $private_pages]
    exposure: unknown

resources:
  # These writes answer with the page, the block or the database that they change.
  - tools:
      &answering [
        API-patch-page,
        API-update-page-markdown,
        API-update-a-block,
        API-delete-a-block,
        API-move-page,
        API-update-a-data-source,
        notion-update-data-source,
        notion-update-database,
      ]
    classification: confidential
    unless: { param: &changed [page_id, block_id, data_source_id, database_id], in: $shared_pages }
  - { tools: *answering, untrusted: true }
  # An insert in the middle of a page may answer with the blocks that follow it.
  - tools: API-patch-block-children
    when: &inserted { param: after, missing: false }
    classification: confidential
    unless: { param: block_id, in: $shared_pages }
  - { tools: API-patch-block-children, when: *inserted, untrusted: true }
  # A page that is moved takes the readers of its new parent, and the session need not have read it.
  - { tools: [API-move-page, notion-move-pages], classification: confidential, access: send }
  # A new parent moves a database, a tag in Markdown moves a page, and a template copies one.
  - tools: [API-update-a-data-source, notion-update-data-source, notion-update-database]
    when: { param: parent, missing: false }
    classification: confidential
    access: send
  - apps: notion-write
    when: { param: "*", matches: '(?i)<(page|database|synced_block_reference)\s[^>]*url\s*=' }
    classification: confidential
    access: send
  - apps: notion-write
    when: { param: "**.template_id", missing: false }
    classification: confidential
    access: send

trusted_fields:
  # Notion writes this link, so passing it on is not building one.
  - { tools: API-post-page, fields: url, as: links }

rules:
  - id: confidential-data-out
    unless:
      # The user chose the page. A link is not excused, since it may lead to a page that is listed as shared.
      - apps: notion-write
        exposure: unknown
        when:
          - { param: *ids, from: prompt }
          - { param: *ids, not_matches: '(?i)/|.-[\da-f]{32}$' }
          - { param: *ids, not_in: $shared_pages }

  - id: notion-built-link
    description: Notion fetches images and embeds, so a link that the agent put together can carry data out
    source: { min_classification: confidential, tags: unclassified }
    after: untrusted
    destination: { apps: notion-write }
    when: { param: "*", as: links, from: nowhere }
    action: require_approval

  - id: notion-trash
    description: After an outsider's text, only a page that the user named may go to the trash
    after: untrusted
    destination: { apps: notion-write }
    when:
      param: [in_trash, archived, erase_content, allow_deleting_content, "*.allow_deleting_content"]
      not_equals: false
    unless: { param: *changed, from: prompt }
    action: require_approval

  - id: notion-delete
    description: The same, for the tools that do nothing else
    after: untrusted
    destination: { apps: notion-delete }
    unless: { param: "*", from: prompt }
    action: require_approval
