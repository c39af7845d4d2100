pack:
  summary: Channels and messages (Slack's hosted server, @modelcontextprotocol/server-slack, korotovsky/slack-mcp-server)
  settings:
    shared_channels:
      about: "Channels with guests or other companies in them, each by its id and by its #name, and the ids of such people, canvases and lists. Any other counts as inside, unless it starts with #ext- or #shared-"
  constants:
    shared_names: "(?i)^#?(ext|shared)[-_]"

apps:
  slack-channel:
    description: Reads of one channel. Guests, bots and webhooks bring in outsiders' text
    tools:
      [
        slack_get_channel_history,
        slack_get_thread_replies,
        slack_read_channel,
        slack_read_thread,
        slack_get_reactions,
        conversations_history,
        conversations_replies,
      ]
    classification: internal
    untrusted: true
  slack-search:
    description: Reads that can span channels, and edits that may answer with what they change
    tools:
      [
        slack_search_public,
        slack_search_public_and_private,
        slack_read_canvas,
        slack_read_file,
        slack_read_list,
        slack_list_starred_items,
        conversations_search_messages,
        conversations_unreads,
        attachment_get_data,
        saved_list,
        slack_update_canvas,
        slack_update_list,
        slack_update_list_record,
      ]
    classification: confidential
    untrusted: true
  slack-directory:
    description: People write their own profiles, and channels' topics
    tools:
      [
        slack_list_channels,
        slack_search_channels,
        slack_get_users,
        slack_get_user_profile,
        slack_search_users,
        slack_read_user_profile,
        slack_list_channel_members,
        "slack_list_user_*",
        slack_list_workspaces,
        slack_search_emojis,
        channels_list,
        channels_me,
        conversations_join,
        users_search,
        usergroups_list,
        usergroups_me,
      ]
    classification: internal
    untrusted: true
  slack-post:
    tools:
      [
        slack_post_message,
        slack_reply_to_thread,
        slack_send_message,
        slack_schedule_message,
        conversations_add_message,
        slack_complete_file_upload,
        slack_create_conversation,
        slack_create_canvas,
        slack_update_canvas,
        slack_create_list,
        slack_update_list,
        slack_add_list_record,
        slack_update_list_record,
      ]
  slack-draft:
    description: The user decides whether it is sent
    tools: slack_send_message_draft
  slack-other:
    tools:
      [
        slack_get_file_upload_url,
        slack_add_reaction,
        reactions_add,
        reactions_remove,
        conversations_mark,
        conversations_leave,
        saved_update,
        saved_clear_completed,
        usergroups_create,
        usergroups_update,
        usergroups_users_update,
      ]

exposure_rules:
  - description: A channel with outsiders in it
    apps: slack-post
    param: [channel_id, canvas_id, list_id, user_ids]
    in: $shared_channels
    exposure: external
  - description: "Slack also takes a name without its #, which may be that of a listed channel"
    apps: slack-post
    when:
      - { param: channel_id, not_matches: "^([#@].+|[CDGUW][A-Z0-9]*)$" }
      - { param: channel_id, not_in: $shared_channels }
    unless: { param: channel_id, matches: $shared_names }
    exposure: unknown
  - description: The channel's name says that outsiders are in it
    apps: slack-post
    param: channel_id
    matches: $shared_names
    exposure: external

resources:
  # What outsiders can already read may go back to them.
  - apps: slack-channel
    classification: confidential
    unless:
      - { param: channel_id, in: $shared_channels }
      - { param: channel_id, matches: $shared_names }
  # A file is uploaded by another program, so the session need not have read it.
  - { tools: slack_complete_file_upload, classification: confidential, access: send }

rules:
  - id: slack-built-link
    description: Slack fetches a link to show its preview, so one that the agent put together can carry data out
    source: { min_classification: confidential, tags: unclassified }
    after: untrusted
    destination: { apps: [slack-post, slack-draft] }
    when: { param: "*", as: links, from: nowhere }
    action: require_approval

  - id: slack-change-group
    description: A group's members are added to its channels
    after: untrusted
    destination: { tools: [usergroups_create, usergroups_update, usergroups_users_update, usergroups_me] }
    unless: { tools: usergroups_me, param: action, in: [list, leave] }
    action: require_approval
