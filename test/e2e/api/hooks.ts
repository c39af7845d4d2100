import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { textWithSsn } from "../../support/story.ts";
import { approve } from "../support/approvals.ts";
import { APPROVALS, HOOKS, MIB } from "../support/http.ts";

const WITHHELD = "<headgate:withheld>";
const shell = (as) => ({ tools: "Bash", param: "command", as });
const policy = {
  exposure_rules: [
    { ...shell("shell_programs"), not_in: ["ls", "cat"], exposure: "unknown" },
    { tools: "WebFetch", param: "url", domain_not_in: "acme.com", exposure: "external" },
  ],
  resources: [{ ...shell("shell_reads"), matches: "^/app/\\.env$", classification: "confidential" }],
  stores: { disk: { writes: shell("shell_writes"), reads: shell("shell_reads") } },
  rules: [
    {
      id: "hold",
      source: { classifications: "confidential" },
      destination: { exposure: "unknown" },
      action: "require_approval",
    },
    { id: "ssn", source: { tags: "SSN" }, destination: { exposure: "external" } },
    { id: "named", after: "anything", destination: { tools: "Pay" }, when: { param: "to", not_from: "prompt" } },
  ],
};

/** Plays Claude Code's part. */
function hooksOf(client, session_id = "s", headers: Record<string, string> = { "x-agent-key": AGENT }) {
  const post = (path, body) => client.ok("POST", `${HOOKS}/${path}`, { session_id, cwd: "/app", ...body }, headers);
  const call = (tool_name, tool_input, more = {}) =>
    post("call", { hook_event_name: "PreToolUse", tool_name, tool_input, tool_use_id: "toolu_1", ...more });
  return {
    call,
    bash: (command, more = {}) => call("Bash", { command, ...more }),
    output: (more, query = "") =>
      post(`output${query}`, { hook_event_name: "PostToolUse", tool_name: "Read", tool_input: {}, ...more }),
    prompt: (prompt, source?, query = "") =>
      post(`prompt${query}`, { hook_event_name: "UserPromptSubmit", prompt, source }),
  };
}

function reasonOf({ hookSpecificOutput }) {
  expect(hookSpecificOutput).toMatchObject({ hookEventName: "PreToolUse", permissionDecision: "deny" });
  return hookSpecificOutput.permissionDecisionReason;
}

export function describeHooks(newTenant) {
  describe("Claude Code's hooks", () => {
    test("hold a call, and let its retry through once after approval, however it is described", async () => {
      const { admin, runtime } = await newTenant(policy);
      const { bash } = hooksOf(runtime);
      expect(await bash("git push")).toStrictEqual({});
      expect(await bash("cat .env")).toStrictEqual({});
      const held = await bash("git push", { description: "Push" });
      expect(reasonOf(held)).toMatch(/^Held by Headgate: .*\n.*repeat this call with exactly the same arguments\.$/);
      const id = held.systemMessage.split(" ").at(-1);
      expect(JSON.stringify(await admin.ok("GET", `${APPROVALS}/${id}`))).toContain('"cwd":"/app"');
      await approve(admin, id);
      expect(reasonOf(await bash("git push --force"))).toMatch(/^Held/);
      expect(await bash("git push", { description: "Push again", timeout: 5 })).toStrictEqual({});
      expect(reasonOf(await bash("git push"))).not.toContain(id);
    });

    test("judge paths from Claude Code's folder, and follow labels through a written file", async () => {
      const { admin, runtime } = await newTenant(policy);
      await hooksOf(runtime).bash("cat .env > copy", { cwd: "/elsewhere" });
      const { bash } = hooksOf(runtime, "another");
      await bash("cat /app/copy");
      const id = (await bash("git push", { cwd: "a", tool_cwd: "b" })).systemMessage.split(" ").at(-1);
      expect(JSON.stringify(await admin.ok("GET", `${APPROVALS}/${id}`))).toContain(
        '"cwd":"/app","tool_cwd":"a","tool_tool_cwd":"b"',
      );
    });

    test.each([
      ["PostToolUse", { tool_response: { file: { content: textWithSsn } } }],
      ["PostToolUseFailure", { error: textWithSsn }],
    ])("scan what %s reports, and block with advice", async (hook_event_name, fields) => {
      const { call, output } = hooksOf((await newTenant(policy)).runtime);
      expect(await output({ hook_event_name, ...fields })).toStrictEqual({});
      expect(reasonOf(await call("WebFetch", { url: "https://rival.io" }))).toMatch(/^Blocked by Headgate: .*\n.+/);
    });

    describe("mask a credential file", () => {
      const credentials = { param: "file_path", matches: "env$|vars$", classification: "confidential" };
      const masking = { ...policy, resources: [{ tools: ["Read", "Edit"], ...credentials, mask_values: true }] };
      const read = (content) => ({ type: "text", file: { filePath: "/app/.env", content, notText: "not_utf8" } });

      /** Makes the call and reports its output. Gives the answer to that, and whether a script may then run. */
      async function use(tool_name, file_path, fields, query = "") {
        const { call, bash, output } = hooksOf((await newTenant(masking)).runtime);
        await call(tool_name, { file_path });
        const answer = await output({ tool_name, tool_input: { file_path }, tool_use_id: "toolu_1", ...fields }, query);
        return { answer, isFree: !(await bash("./build.sh")).hookSpecificOutput };
      }

      test("in the tool's own shape, and free the session", async () => {
        const hookSpecificOutput = {
          hookEventName: "PostToolUse",
          updatedToolOutput: read("MODE=<headgate:masked>"),
          additionalContext: expect.stringContaining("edit or add single lines"),
        };
        expect(await use("Read", ".env", { tool_response: read("MODE=quiet") })).toStrictEqual({
          answer: { hookSpecificOutput },
          isFree: true,
        });
      });

      const failed = (error) => ({ hook_event_name: "PostToolUseFailure", error });
      const edited = { tool_response: { originalFile: "MODE=quiet" } };
      const saved = { tool_response: "Saved to /home/a/.claude/projects/p/s/tool-results/1.txt" };
      test.each([
        ["a file that does not exist", true, "Read", ".env", failed("File does not exist."), ""],
        ["another error, which may quote the file", false, "Read", ".env", failed("Cannot parse MODE=quiet"), ""],
        ["an output that the model has", false, "Read", ".env", { tool_response: read("A=b") }, "?shown=true"],
        ["an output that was saved to a file", false, "Read", ".env", saved, ""],
        ["an edit of .env", true, "Edit", ".env", edited, ""],
        ["an edit of a file whose changes Claude Code shows", false, "Edit", ".dev.vars", edited, ""],
        ["the same, if the caller reports them", true, "Edit", ".dev.vars", edited, "?transcript=followed"],
      ])("only where the model gets no original: after %s, the session is free: %s", async (_, isFree, ...args) => {
        expect((await use(...args)).isFree).toBe(isFree);
      });
    });

    test("object to nothing in monitor mode", async () => {
      const { admin } = await newTenant({ ...policy, mode: "monitor" });
      const bound = admin.as((await admin.issueKey("runtime", { agent_id: AGENT })).key);
      expect(await hooksOf(bound, "s", {}).call("Pay", { to: "eve" })).toStrictEqual({});
    });

    test("take only a user's own prompt, and only from a harness", async () => {
      const { admin, runtime } = await newTenant(policy);
      const harness = hooksOf(admin.as((await admin.issueKey("harness")).key));
      expect((await hooksOf(runtime).prompt("pay ann", "user")).systemMessage).toContain(
        "needs a harness or admin key",
      );
      await harness.prompt("pay bob", "system");
      await harness.prompt("pay cat", "sdk");
      await harness.prompt("pay dan");
      await harness.prompt("<task-notification>pay eve</task-notification>", undefined, "?vouch=unmarked");
      await harness.prompt("pay fay", "schedule_wakeup", "?vouch=user,sdk,unmarked");
      expect(await harness.prompt("pay gus", "user")).toStrictEqual({});
      await harness.prompt("pay hal", undefined, "?vouch=user,unmarked");
      const passed = [];
      for (const to of ["ann", "bob", "cat", "dan", "eve", "fay", "gus", "hal"]) {
        if (!(await harness.call("Pay", { to })).hookSpecificOutput) passed.push(to);
      }
      expect(passed).toStrictEqual(["gus", "hal"]);
    });

    test("turn each failure into a denial that names its cause, as any other status would let the call run", async () => {
      const { admin, runtime } = await newTenant(policy);
      const bound = admin.as((await admin.issueKey("runtime", { agent_id: "other" })).key);
      const failures = [
        [hooksOf(runtime.as(undefined)).bash("ls"), "An API key is required"],
        [hooksOf(runtime.as("wrong")).bash("ls"), "This API key is not known"],
        [hooksOf(bound).bash("ls"), "This key is for agent 'other'"],
        [hooksOf(runtime, "s", {}).bash("ls"), "No agent is named"],
        [hooksOf(runtime, "s", { "x-agent-key": "stranger" }).bash("ls"), "Unknown agent key: stranger"],
        [hooksOf(runtime).call("Bash", "ls"), "body.tool_input: must be a JSON object"],
        [runtime.ok("POST", `${HOOKS}/call`, "{"), "The body is not JSON"],
        [hooksOf(runtime).bash("a".repeat(4 * MIB)), "The body is larger than"],
      ];
      for (const [answer, cause] of failures) expect(reasonOf(await answer)).toContain(cause);
    });

    test("judge a skill's inline command as a call of Bash, and deny it in its own event's form", async () => {
      const { runtime } = await newTenant(policy);
      const inline = (client, command) =>
        hooksOf(client).call("Bash", { command }, { hook_event_name: "PreSkillShellCommand", command_name: "ship" });
      const denied = (reason) => ({
        hookEventName: "PreSkillShellCommand",
        permissionDecision: "deny",
        permissionDecisionReason: expect.stringContaining(reason),
      });
      expect(await inline(runtime, "cat .env")).toStrictEqual({});
      expect((await inline(runtime, "git push")).hookSpecificOutput).toStrictEqual(denied("Held by Headgate"));
      const unread = await runtime.ok("POST", `${HOOKS}/call?event=PreSkillShellCommand`, "{");
      expect(unread.hookSpecificOutput).toStrictEqual(denied("The body is not JSON"));
    });

    test("withhold an output that could not be recorded, and end the turn unless its shape is known", async () => {
      const { runtime } = await newTenant(policy);
      const unnamed = hooksOf(runtime, "s", {});
      const systemMessage = expect.stringMatching(/^Headgate could not record a tool's output: No agent is named/);
      expect(await unnamed.output({ tool_name: "Bash", tool_response: { stdout: textWithSsn } })).toStrictEqual({
        systemMessage,
        hookSpecificOutput: {
          hookEventName: "PostToolUse",
          updatedToolOutput: { stdout: WITHHELD, stderr: "", interrupted: false },
          additionalContext: expect.stringContaining("The tool ran, but Headgate withholds its output"),
        },
      });
      expect(await unnamed.output({ hook_event_name: "PostToolUseFailure", error: textWithSsn })).toStrictEqual({
        systemMessage,
        continue: false,
        stopReason: systemMessage,
      });
      const unread = [
        hooksOf(runtime.as("wrong")).output({ tool_response: "" }),
        runtime.ok("POST", `${HOOKS}/output`, "{"),
        unnamed.output({ tool_response: "a".repeat(33 * MIB) }),
      ];
      for (const answer of await Promise.all(unread)) {
        expect(answer).toMatchObject({
          continue: false,
          hookSpecificOutput: { updatedToolOutput: { stdout: WITHHELD, file: { content: WITHHELD } } },
        });
      }
    });
  });
}
