import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readUpstreams } from "./upstreams-file.ts";

const folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(servers) {
  writeFileSync(join(folder, "servers.yaml"), `mcpServers: {${servers}}`);
  try {
    return readUpstreams(join(folder, "servers.yaml"), "first");
  } catch (error) {
    return error.details.join("\n");
  }
}

test("arguments and variables reach a program as they were written", () => {
  expect(
    read("a: {command: x, args: [007, 1.0, True], env: {V: 1.10}, timeout_seconds: 5, roots: true}"),
  ).toMatchObject([
    {
      args: ["007", "1.0", "True"],
      env: { V: "1.10" },
      timeoutSeconds: 5,
      takesRoots: true,
      cwd: folder,
      tenants: ["first"],
    },
  ]);
});

test.each([
  ["a: {}", "mcpServers.a: needs either command or url"],
  ["a: {type: sse, command: x}", "mcpServers.a.type: sse needs a url"],
  ["a: {url: 'http://127.0.0.1', env: {KEY: k}}", "mcpServers.a.env: goes only with a command"],
  [`a: {command: x, env: {KEY: '\${KEY}'}}`, "mcpServers.a.KEY: variables are not expanded"],
  ["my files: {command: x}", "mcpServers.my files: a route's name must be"],
])("%s is refused", (servers, why) => {
  expect(read(servers)).toContain(why);
});
