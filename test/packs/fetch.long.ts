import { testPack } from "./pack-test.ts";

testPack("fetch", [{ pypi: ["mcp-server-fetch==2026.10.24"], program: "mcp-server-fetch" }], {
  needNoRule: { fetch: "max_length start_index raw" },
  // Hosted servers' tools of the same name take this.
  unlisted: { fetch: "id" },
});
