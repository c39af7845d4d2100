import { testPack } from "./pack-test.ts";

const REFERENCE_SERVER = {
  npm: ["@modelcontextprotocol/server-slack@2025.4.25"],
  program: "mcp-server-slack",
  env: { SLACK_BOT_TOKEN: "dummy", SLACK_TEAM_ID: "T0" },
};

/** With the token `demo` it signs in nowhere. */
const KOROTOVSKY_SERVER = {
  npm: ["slack-mcp-server@1.3.0"],
  program: "slack-mcp-server",
  args: ["--transport", "stdio", "--no-cache"],
  env: {
    SLACK_MCP_XOXP_TOKEN: "demo",
    SLACK_MCP_ADD_MESSAGE_TOOL: "true",
    SLACK_MCP_REACTION_TOOL: "true",
    SLACK_MCP_ATTACHMENT_TOOL: "true",
  },
};

testPack("slack", [REFERENCE_SERVER, KOROTOVSKY_SERVER], {
  needNoRule: {
    "*": "cursor limit thread_ts timestamp ts",
    "conversations_history conversations_replies": "include_activity_messages",
    // These reads have the same labels, whatever they name.
    "conversations_search_messages conversations_unreads attachment_get_data saved_list": `
      search_query filter filter_in_channel filter_in_im_or_mpim filter_users_with filter_users_from filter_threads_only
      filter_date_before filter_date_after filter_date_on filter_date_during file_id channel_types
      include_messages include_muted mentions_only max_channels max_messages_per_channel max_messages_per_item`,
    "channels_* users_search usergroups_list slack_get_user_profile": `
      query query_targets sort channel_types user_id include_users include_count include_disabled`,
    // What is written. The rule on links searches all of it.
    "slack_post_message slack_reply_to_thread conversations_add_message": "text blocks content_type",
    // A reaction is an emoji that exists, and the others write no text.
    "slack_add_reaction reactions_* conversations_mark conversations_join conversations_leave":
      "channel_id reaction emoji",
    saved_update: "item_id mark date_due",
    // The whole call is held after untrusted text.
    "usergroups_*": "usergroup_id name handle description channels users",
  },
});
