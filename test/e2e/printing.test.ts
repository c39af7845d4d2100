import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startServer } from "../support/server.ts";
import { policy, publish } from "../support/story.ts";
import { commandFor } from "./support/command.ts";

/** A terminal's command, an override of the text's direction, a delete, a line separator and an invisible letter. */
const RAW = "\u009b2J\u202e\u007f\u2028\u{e0041}";
const HIDDEN = /[\u009b\u202e\u007f\u2028\u{e0041}]/u;
/** Long enough to arrive in several chunks, with characters that lie across their ends. */
const body = `é😀${RAW}`.repeat(20_000);

// The command only speaks HTTP, so one mode is enough.
let server: Awaited<ReturnType<typeof startServer>>;
let run: ReturnType<typeof commandFor>;
beforeAll(async () => {
  server = await startServer("embedded");
  const { admin, runtime } = await server.admin.newTenant(policy);
  await runtime.check(RAW, { tool_name: `drive_${RAW}`, tool_params: { [RAW]: body } });
  await runtime.check(RAW, publish);
  run = commandFor(admin);
});
afterAll(() => server?.remove());

const linesOf = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("an export shows hidden characters as escapes, in a pipe and in a file, and keeps its values", async () => {
  const file = join(server.env.HEADGATE_DATA_DIR, "history.jsonl");
  await run(["export", "--out", file]);
  for (const text of [(await run("export")).stdout, readFileSync(file, "utf8")]) {
    expect(HIDDEN.test(text)).toBe(false);
    const { session_id, tool_params } = linesOf(text).find(({ type }) => type === "call");
    expect([session_id, tool_params[RAW] === body]).toStrictEqual([RAW, true]);
  }
  expect(JSON.parse((await run(["replay", "--from", file, "--json"])).stdout)).toMatchObject({ calls: 2, changed: 0 });
});

test.for(["audit export --format jsonl", "audit --json"])("so does %s", async (command) => {
  const { stdout } = await run(`${command} --kind call`);
  expect(stdout).not.toMatch(HIDDEN);
  expect(linesOf(stdout).map(({ session_id }) => session_id)).toStrictEqual([RAW, RAW]);
});

test.for(["audit export --format csv", "audit", "replay", "replay --json", "policy suggest"])(
  "%s prints none of them raw",
  async (command) => {
    const { stdout } = await run(command);
    expect(stdout).toContain("drive_");
    expect(stdout).not.toMatch(HIDDEN);
  },
);

test("nor does an error that quotes what was typed", async () => {
  const { code, stderr } = await run(["audit", "export", "--format", RAW]);
  expect([code, stderr.includes("\\u009b2J\\u202e"), HIDDEN.test(stderr)]).toStrictEqual([1, true, false]);
});
