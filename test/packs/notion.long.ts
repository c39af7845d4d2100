import { testPack } from "./pack-test.ts";

const SERVER = {
  npm: ["@notionhq/notion-mcp-server@2.5.2"],
  program: "notion-mcp-server",
  env: { NOTION_TOKEN: "dummy" },
};

testPack("notion", [SERVER], {
  needNoRule: {
    "*": "start_cursor page_size",
    // Every read has the same labels, whatever it names.
    "API-get-* API-retrieve-* API-list-* API-query-data-source API-post-search": `
      user_id page_id block_id database_id data_source_id property_id
      query sort sorts filter filter_properties archived in_trash include_transcript`,
    // What is written. The rules on links and on tags search all of it.
    "API-post-page API-patch-* API-create-* API-update-*": `
      title description properties children rich_text icon cover type
      insert_content update_content replace_content replace_content_range`,
  },
  // The server passes any argument on to Notion's API, which takes these too.
  unlisted: { "API-update-a-data-source": "parent" },
});
