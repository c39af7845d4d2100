/** The command hook, run as the printed settings run it, with this file in Claude Code's part. */
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { commandFor } from "../e2e/support/command.ts";
import { AGENT } from "../support/client.ts";
import { BIN, launch } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import { textWithSsn } from "../support/story.ts";
import { startRelay } from "./support/relay.ts";

let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer("embedded");
});
afterAll(() => server?.remove());

const policy = {
  exposure_rules: [{ tools: "Send", param: "to", missing: false, exposure: "external" }],
  resources: [
    { tools: "Bash", param: "command", as: "shell_reads", matches: "/\\.env$", classification: "restricted" },
  ],
  rules: [
    { id: "ssn", source: { tags: "SSN" }, destination: { exposure: "external" } },
    { id: "restricted", source: { min_classification: "restricted" }, destination: { exposure: "external" } },
    { id: "named", after: "anything", destination: { tools: "Pay" }, when: { param: "to", not_from: "prompt" } },
  ],
};

const line = (row) => `${JSON.stringify({ uuid: randomUUID(), ...row })}\n`;
const said = (content) => ({ type: "user", message: { content } });
const attached = (attachment) => ({ type: "attachment", attachment });
const BLOCKED = expect.stringMatching(/^Blocked by Headgate/);

async function newSession(flags: string[] = []) {
  const { admin, runtime } = await server.admin.newTenant(policy);
  const home = mkdtempSync(join(tmpdir(), "headgate-hook-"));
  const relay = await startRelay(server.admin.url);
  onTestFinished(() => relay.close().then(() => rmSync(home, { recursive: true })));
  const { stdout } = await commandFor({ url: relay.url, key: undefined })(["hooks", "--agent", AGENT, ...flags]);
  const env = {
    CLAUDE_CONFIG_DIR: home,
    HEADGATE_RUNTIME_KEY: runtime.key,
    HEADGATE_HARNESS_KEY: (await admin.issueKey("harness")).key,
  };
  const transcript = join(home, "s.jsonl");

  async function hook(hook_event_name: string, fields: object | string) {
    const { child, exited } = launch("sh", ["-c", JSON.parse(stdout).hooks[hook_event_name][0].hooks[0].command], env);
    const common = { hook_event_name, session_id: "s", cwd: "/app", transcript_path: transcript };
    child.stdin.end(typeof fields === "string" ? fields : JSON.stringify({ ...common, ...fields }));
    return JSON.parse((await exited).stdout);
  }
  /** Gives the reason why the call was denied, or null. */
  async function call(name = "Send", input: object = { to: "eve" }) {
    const id = randomUUID();
    appendFileSync(
      transcript,
      line({ type: "assistant", message: { content: [{ type: "tool_use", id, name, input }] } }),
    );
    const answer = await hook("PreToolUse", { tool_name: name, tool_input: input, tool_use_id: id });
    return answer.hookSpecificOutput?.permissionDecisionReason ?? null;
  }
  return { hook, call, relay, transcript, home };
}

test("withholds an output in an outage, and keeps a failure's for before the next call", async () => {
  const { hook, call, relay } = await newSession();
  const use = (tool_use_id) => ({ tool_name: "Bash", tool_input: { command: "ls" }, tool_use_id });
  relay.faults.output = "the server cannot be reached";
  const { hookSpecificOutput } = await hook("PostToolUse", { ...use("1"), tool_response: { stdout: textWithSsn } });
  expect(hookSpecificOutput.updatedToolOutput.stdout).toBe("<headgate:withheld>");
  expect(await call()).toBeNull();
  await hook("PostToolUseFailure", { ...use("2"), error: textWithSsn });
  expect(await call()).toContain(`could not judge this call, so it was not made: No Headgate answers at ${relay.url}`);
  relay.faults.output = undefined;
  expect(await Promise.all([call(), call(), call()])).toStrictEqual([BLOCKED, BLOCKED, BLOCKED]);
});

test.each([
  ["a command that the user ran", [said("<bash-input>cat .env</bash-input>"), said("<bash-stdout></bash-stdout>")]],
  ["its output", [said("<bash-input>ls</bash-input>"), said(`<bash-stdout>${textWithSsn}</bash-stdout>`)]],
  ["an MCP resource", [attached({ type: "mcp_resource", server: "s", uri: "a://b", content: { text: textWithSsn } })]],
  ["the changes to a file", [attached({ type: "edited_text_file", filename: "/app/a", snippet: textWithSsn })]],
  ["a task's result", [said(`<task-notification>${textWithSsn}</task-notification>`)]],
])("reports %s from the transcript", async (_, rows) => {
  const { call, transcript } = await newSession();
  appendFileSync(transcript, rows.map(line).join(""));
  expect(await call()).toStrictEqual(BLOCKED);
});

test("reads a row that was half written, and a transcript that was rewritten", async () => {
  const row = line(attached({ type: "file", filename: "/app/a", content: textWithSsn }));
  const halved = await newSession();
  writeFileSync(halved.transcript, `not JSON\n${row.slice(0, 40)}`);
  await halved.hook("PreSkillShellCommand", { tool_name: "Bash", tool_input: { command: "ls" } });
  appendFileSync(halved.transcript, row.slice(40));
  expect(await halved.call()).toStrictEqual(BLOCKED);

  const rewritten = await newSession();
  writeFileSync(rewritten.transcript, line(said("é".repeat(500))));
  expect(await rewritten.call()).toBeNull();
  writeFileSync(rewritten.transcript, row + line(said("é".repeat(1000))));
  expect(await rewritten.call()).toStrictEqual(BLOCKED);
});

test("denies a call whose input is not JSON, or whose session's files cannot be written", async () => {
  const { hook, call, home } = await newSession();
  expect((await hook("PreToolUse", "{")).hookSpecificOutput.permissionDecision).toBe("deny");
  writeFileSync(join(home, "hooks"), "");
  expect(await call()).toMatch(/^Headgate could not judge this call.*ENOTDIR/);
});

test("removes the files of a session that has been idle for over 30 days", async () => {
  const { call, home } = await newSession();
  const folders = [29, 31].map((days) => {
    const [folder, at] = [join(home, "hooks/headgate", `idle-${days}`), new Date(Date.now() - days * 86_400_000)];
    mkdirSync(folder, { recursive: true });
    utimesSync(folder, at, at);
    return folder;
  });
  await call();
  expect(folders.map((folder) => existsSync(folder))).toStrictEqual([true, false]);
});

test("records prompts with the harness key, from a script that --script names", async () => {
  const { hook, call } = await newSession(["--vouch", "user", "--script", join(dirname(BIN), "claude-code-hook.js")]);
  expect(await hook("UserPromptSubmit", { prompt: "pay ann", source: "user" })).toStrictEqual({});
  expect([await call("Pay", { to: "ann" }), await call("Pay", { to: "eve" })]).toStrictEqual([null, BLOCKED]);
});
