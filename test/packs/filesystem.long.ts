import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makePolicy } from "../../apps/cli/src/packs/making.ts";
import { connect } from "../gateway/support/clients.ts";
import { startGateway } from "../gateway/support/gateway.ts";
import { outcomeOf } from "../support/mcp.ts";
import { INSTALL_MS, testPack } from "./pack-test.ts";
import { install } from "./servers.ts";

const SERVER = { npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"], program: "mcp-server-filesystem" };

testPack("filesystem", [{ ...SERVER, args: ["."] }], {
  needNoRule: {
    "read_file read_text_file": "head tail",
    "list_directory* directory_tree search_files": "pattern excludePatterns sortBy",
    get_file_info: "path",
    // The file takes the session's labels, whatever is written.
    "write_file edit_file": "content edits dryRun",
  },
});

test("behind the gateway, the real server's .env is masked in every tool that shows it", {
  timeout: INSTALL_MS,
}, async () => {
  const server = await install(SERVER);
  const gateway = await startGateway((folder) => ({ files: { ...server, args: [...server.args, folder] } }));
  onTestFinished(() => gateway.remove());
  const { written } = await makePolicy({ domain: ["example.com"], pack: ["filesystem"], set: {} }, ".");
  await gateway.admin.savePolicy({ ...written, mode: "enforce" });
  const path = join(gateway.folder, ".env");
  writeFileSync(path, 'PORT=3000\nPHRASE="opens to marmalade"\n');
  const { client, call } = await connect("v1", await gateway.endpoint("files"));
  await client.listTools();

  const read = await call("read_text_file", { path });
  expect(read.content[0].text).toBe("PORT=<headgate:masked>\nPHRASE=<headgate:masked>\n");
  const several = await call("read_multiple_files", { paths: [path] });
  const edit = await call("edit_file", { path, edits: [{ oldText: "PORT=", newText: "HOST=localhost\nPORT=" }] });
  for (const result of [read, several, edit]) {
    expect(JSON.stringify(result)).toContain("PHRASE=<headgate:masked>");
    expect(JSON.stringify(result)).not.toMatch(/marmalade|3000/);
  }
  expect(outcomeOf(await call("write_file", { path, content: read.content[0].text }))).toBe("FLOW_DENIED");
  expect(readFileSync(path, "utf8")).toBe('HOST=localhost\nPORT=3000\nPHRASE="opens to marmalade"\n');
});
