import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { mailOut, policy, publish, readContract, textWithSsn } from "../../support/story.ts";
import { CAP, CHECK, HOOKS, KEYS, OUTPUT, POLICY, REGISTRY, refusal, SIMULATE } from "../support/http.ts";

const call = { agent_key: AGENT, tool_name: "mail_send" };
const inSession = { ...call, session_id: "s" };
const { tool_params } = mailOut;

/** The fields that Claude Code sends with every hook, most of which Headgate does not read. */
const hookInput = {
  session_id: "s",
  transcript_path: "/home/ada/.claude/projects/app/s.jsonl",
  cwd: "/app",
  permission_mode: "default",
  prompt_id: "p1",
  agent_id: "a1",
  agent_type: "Explore",
  effort: { level: "high" },
};
const hookCall = { ...hookInput, tool_name: "mcp__crm__list", tool_input: {}, tool_use_id: "toolu_1" };

export function describeMisspellings(newTenant) {
  describe("a misspelt field", () => {
    test("is not seen where the right one comes in a header", async () => {
      const { runtime } = await newTenant(policy);
      const output = { session_id: "s", tool_name: "notes_read", tool_output: "text", agent_id: 7 };
      const answers = await Promise.all([
        runtime.send("POST", CHECK, { ...inSession, role: "assistant" }, { "x-user-role": "analyst" }),
        runtime.send("POST", OUTPUT, output, { "x-agent-key": AGENT }),
      ]);
      expect(answers.map(({ status }) => status)).toStrictEqual([200, 200]);
    });

    test("is refused with the right name, if the right one is absent, null or empty", async () => {
      const { admin } = await newTenant(policy);
      const cases = [
        ["POST", CHECK, { ...call, sessionId: "s" }, "body.sessionId", "session_id"],
        ["POST", CHECK, { ...call, session_id: "", "Session-ID": "s" }, "body.Session-ID", "session_id"],
        ["POST", CHECK, { ...call, session_id: null, thread_id: "s" }, "body.thread_id", "session_id"],
        ["POST", CHECK, { ...call, sesion_id: "s" }, "body.sesion_id", "session_id"],
        ["POST", CHECK, { ...inSession, arguments: tool_params }, "body.arguments", "tool_params"],
        ["POST", CHECK, { ...inSession, tool_params: {}, input: tool_params }, "body.input", "tool_params"],
        ["POST", CHECK, { ...inSession, tool_parmas: tool_params }, "body.tool_parmas", "tool_params"],
        ...["function_args", "action_input", "payload", "data", "body", "function", "kwargs"].map((field) => [
          "POST",
          CHECK,
          { ...inSession, [field]: tool_params },
          `body.${field}`,
          "tool_params",
        ]),
        ["POST", CHECK, { ...inSession, server: "crm" }, "body.server", "route"],
        ["POST", CHECK, { ...inSession, rotue: "crm" }, "body.rotue", "route"],
        ["POST", OUTPUT, { ...inSession, result: textWithSsn }, "body.result", "tool_output"],
        ["POST", OUTPUT, { ...inSession, tool_output: null, output: textWithSsn }, "body.output", "tool_output"],
        [
          "POST",
          SIMULATE,
          { tool_name: "x", sources: [{ tool_name: "y", tag: ["SSN"] }] },
          "body.sources.0.tag",
          "tags",
        ],
        [
          "POST",
          `${CAP}/verify`,
          { cap_token: "x", expected_tool: "t", resource: "r" },
          "body.resource",
          "expected_resource",
        ],
        ["POST", KEYS, { scope: "runtime", agent: AGENT }, "body.agent", "agent_id"],
        ["PUT", `${REGISTRY}/${AGENT}`, { tool: [] }, "body.tool", "tools"],
        ["PUT", `${REGISTRY}/${AGENT}`, { enabled: false }, "body.enabled", "status"],
        ["DELETE", `${POLICY}?ifVersion=7`, undefined, "query.ifVersion", "if_version"],
      ];
      const answers = [];
      for (const [method, path, body] of cases) answers.push(await refusal(admin.send(method, path, body)));
      expect(answers).toStrictEqual(
        cases.map(([, , , place, meant]) => `422 ${place}: unknown field; did you mean '${meant}'?`),
      );
      expect((await admin.ok("GET", POLICY)).configured).toBe(true);
    });

    test("in a hook's input does not pass for an empty output", async () => {
      const { runtime } = await newTenant(policy);
      const body = { ...hookCall, hook_event_name: "PostToolUse", tool_result: textWithSsn };
      const { headers, text } = await runtime.send("POST", `${HOOKS}/output`, body, { "x-agent-key": AGENT });
      expect(headers.get("x-headgate-status")).toBe("422");
      expect(text).toContain("did you mean 'tool_response'?");
    });

    test("is ignored beside the right one, and so is a field that resembles none", async () => {
      const { admin, runtime } = await newTenant(policy);
      const extras = { guardrails: ["rbac"], metadata: {}, model: "m", request_id: "r", user_id: "u", tenant_id: "t" };
      await runtime.check("s", readContract, { ...extras, sessionId: "another", args: { a: 1 }, server: null });
      expect(await runtime.action("s", publish, extras)).toBe("block");
      expect(await runtime.action("s", { tool_name: "x", tool_params: {}, arguments: {} })).toBe("pass");
      expect(await runtime.action("s", { tool_name: "x", metadata: { a: 1 }, context: { a: 1 } })).toBe("pass");
      expect((await runtime.output("s", textWithSsn, { result: "ok", data: { a: 1 } })).tags).toStrictEqual([
        "PII",
        "SSN",
      ]);
      await admin.ok("PUT", `${REGISTRY}/${AGENT}`, (await admin.ok("GET", REGISTRY)).agents[AGENT]);

      const hooks = [
        ["prompt", { ...hookInput, hook_event_name: "UserPromptSubmit", prompt: "", session_title: "t" }],
        ["call", { ...hookCall, hook_event_name: "PreToolUse", mcp_server: { name: "crm" }, turn_id: "t", model: "m" }],
        ["output", { ...hookCall, hook_event_name: "PostToolUse", tool_response: [], duration_ms: 3 }],
        ["output", { ...hookCall, hook_event_name: "PostToolUseFailure", error: "failed", is_interrupt: false }],
      ];
      for (const [path, body] of hooks)
        expect(await admin.ok("POST", `${HOOKS}/${path}`, body, { "x-agent-key": AGENT })).toStrictEqual({});
    });

    test("cannot hide behind a thousand others", async () => {
      const { runtime } = await newTenant();
      const others = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`x${index}`, 1]));
      expect(await runtime.action("s", readContract, others)).toBe("pass");
      expect(await refusal(runtime.send("POST", CHECK, { ...inSession, ...others, args: tool_params }))).toBe(
        "422 body: has more than 1000 unknown fields",
      );
    });
  });
}
