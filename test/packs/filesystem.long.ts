import { testPack } from "./pack-test.ts";

testPack(
  "filesystem",
  [{ npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"], program: "mcp-server-filesystem", args: ["."] }],
  {
    needNoRule: {
      "read_file read_text_file": "head tail",
      "list_directory* directory_tree search_files": "pattern excludePatterns sortBy",
      get_file_info: "path",
      // The file takes the session's labels, whatever is written.
      "write_file edit_file": "content edits dryRun",
    },
  },
);
