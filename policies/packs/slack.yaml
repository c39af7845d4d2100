pack:
  summary: Channels and messages (Slack's hosted server, @modelcontextprotocol/server-slack, korotovsky/slack-mcp-server)
  settings:
    shared_channels:
      about: "Channels with guests or other companies in them, each by its id and by its #name. Any other counts as inside, unless it starts with #ext- or #shared-"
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
        conversations_history,
        conversations_replies,
      ]
    classification: internal
    untrusted: true
  slack-search:
    description: Reads that can span channels
    tools:
      [
        slack_search_public,
        slack_search_public_and_private,
        slack_read_canvas,
        conversations_search_messages,
        conversations_unreads,
        attachment_get_data,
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
        channels_list,
        users_search,
        usergroups_list,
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
        slack_create_canvas,
        slack_update_canvas,
      ]
  slack-other:
    tools:
      [
        slack_send_message_draft,
        slack_add_reaction,
        reactions_add,
        reactions_remove,
        conversations_mark,
        usergroups_create,
        usergroups_update,
        usergroups_users_update,
      ]

exposure_rules:
  - description: A channel with outsiders in it
    apps: slack-post
    param: channel_id
    in: $shared_channels
    exposure: external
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

rules:
  - id: slack-built-link
    description: Slack fetches a link to show its preview, so one that the agent put together can carry data out
    source: { min_classification: confidential }
    after: untrusted
    destination: { apps: slack-post }
    when: { param: [text, payload, message, blocks, content], as: links, from: nowhere }
    action: require_approval

  - id: slack-change-group
    description: A group's members are added to its channels
    after: untrusted
    destination: { tools: [usergroups_create, usergroups_update, usergroups_users_update] }
    action: require_approval
