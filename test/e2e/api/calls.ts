import { describe, expect, test } from "vitest";
import { AGENT, FLOW, flowResult } from "../../support/client.ts";
import { mailIn, mailOut, policy, publish, readContract, readCustomer } from "../../support/story.ts";
import { approve, mailBody, requestIdOf } from "../support/approvals.ts";
import { CHECK, HOOKS } from "../support/http.ts";

const BLOCKED =
  "Cross-app flow blocked by rule 'never-publish': confidential data from drive (drive_read_file) " +
  "may not be sent to github (github_create_repo, public destination)";

const contractRead = {
  apps: ["drive"],
  tool: "drive_read_file",
  route: "",
  classification: "confidential",
  tags: [],
  untrusted: false,
  evidence: "authorized",
  path: "tool_check",
  tool_call_id: "",
  at: expect.closeTo(Date.now() / 1000, -4),
  scope: "session",
};

export function describeCalls(newTenant) {
  describe("a call", () => {
    test("that passed before a confidential read is blocked after it, with the evidence", async () => {
      const { runtime } = await newTenant(policy);
      expect(await runtime.action("s", publish)).toBe("pass");
      expect(await runtime.action("s", readContract)).toBe("pass");
      const destination = { tool: "github_create_repo", apps: ["github"], exposure: "public" };
      const violation = {
        rule_id: "never-publish",
        action: "block",
        description: "",
        rule_message: "",
        min_approvals: 1,
        approval_ttl_seconds: 3600,
        sources: [contractRead],
        source_count: 1,
        origins: [],
        advice: "Rule 'never-publish' allows the call with `private`: not false.",
        destination,
      };
      const lineage = [
        "confidential data from drive (drive_read_file) -> github (github_create_repo, public destination)",
      ];
      expect(await runtime.check("s", publish)).toStrictEqual({
        allowed: false,
        action: "block",
        mode: "enforce",
        would_block: ["cross_app_flow"],
        advice: `${violation.advice} Otherwise, keep the data inside the company, or ask the user to send it.`,
        degraded: false,
        guardrail_results: [
          expect.objectContaining({ guardrail: "rbac_guard", passed: true }),
          {
            guardrail: "cross_app_flow",
            passed: false,
            action: "block",
            message: BLOCKED,
            details: { xflow_action: "block", mode: "enforce", destination, flow_violations: [violation], lineage },
            latency_ms: expect.any(Number),
          },
        ],
      });
      expect(await runtime.action("another", publish)).toBe("pass");
    });

    test("that no rule's destination matches has no flow entry", async () => {
      const { runtime } = await newTenant(policy);
      await runtime.check("s", readContract);
      const answer = await runtime.check("s", { ...publish, tool_params: { private: true } });
      expect([answer.action, flowResult(answer)]).toStrictEqual(["pass", undefined]);
    });

    test("is held for approval, and only a retry of the same call gets the same request", async () => {
      const { runtime } = await newTenant(policy);
      await runtime.check("s", readCustomer);
      const held = await runtime.check("s", mailOut);
      expect(held).toMatchObject({ allowed: false, action: "pending_confirmation", would_block: ["cross_app_flow"] });
      const { request_id } = flowResult(held).details;
      expect(request_id).toMatch(/^apr_[0-9a-f]{10}$/);
      const requestFor = async (tool_params) =>
        flowResult(await runtime.check("s", mailOut, { tool_params })).details.request_id;
      const { to, body } = mailOut.tool_params;
      expect(await requestFor({ body, to })).toBe(request_id);
      expect(await requestFor({ to, body: "Everything" })).not.toBe(request_id);
      expect(await runtime.action("s", mailIn)).toBe("pass");
    });

    test("is allowed by a warning, in the rule's own words", async () => {
      const { runtime } = await newTenant({
        ...policy,
        rules: [{ ...policy.rules[0], action: "warn", message: "Careful" }],
      });
      await runtime.check("s", readContract);
      const answer = await runtime.check("s", publish);
      expect(answer).toMatchObject({ allowed: true, action: "warn", would_block: [] });
      expect(flowResult(answer)).toMatchObject({ passed: false, action: "warn", message: "Careful" });
    });

    test("is placed in an app by its route, or by the server in an MCP name", async () => {
      const drive = { routes: ["files"], classification: "confidential" };
      const { runtime } = await newTenant({ ...policy, apps: { ...policy.apps, drive } });
      await runtime.check("a", { tool_name: "read", route: "files" });
      await runtime.check("b", { tool_name: "mcp__files__read" });
      await runtime.check("c", { tool_name: "read" });
      const actions = await Promise.all(["a", "b", "c"].map((session) => runtime.action(session, publish)));
      expect(actions).toStrictEqual(["block", "block", "pass"]);
    });

    test("cannot skip the flow check with a field, or with the id of a call that passed", async () => {
      const { runtime } = await newTenant(policy);
      const more = { tool_call_id: "call-1", guardrails: [], approval_grant: "made-up", unheard_of: 1 };
      expect(await runtime.action("s", publish, more)).toBe("pass");
      await runtime.check("s", readContract);
      expect(await runtime.action("s", publish, more)).toBe("block");
    });

    test("whose X-Agent-Key names another agent is blocked", async () => {
      const { runtime } = await newTenant();
      const body = { agent_key: AGENT, tool_name: "x" };
      expect((await runtime.ok("POST", CHECK, body, { "x-agent-key": "other" })).would_block).toStrictEqual([
        "agent_identity",
      ]);
      expect((await runtime.ok("POST", CHECK, body, { "x-agent-key": AGENT })).allowed).toBe(true);
    });

    test("with no session is blocked, or passes with an advisory if the policy fails open", async () => {
      const { admin, runtime } = await newTenant({ ...policy, fail_closed: false });
      expect(flowResult(await runtime.check(null, publish))).toMatchObject({
        passed: true,
        details: { advisory: true },
      });
      await admin.savePolicy(policy);
      const actions = await Promise.all([publish, readContract, mailIn].map((call) => runtime.action("", call)));
      expect(actions).toStrictEqual(["block", "block", "pass"]);
    });
  });

  // The first size is read where it arrives, the second is assessed on a thread, and the third is parsed there too.
  describe.each([10, 20_000, 400_000])("arguments of %i characters", (size) => {
    const padding = "x".repeat(size);

    test("are judged by their last word, through the check and through a hook", async () => {
      const { runtime } = await newTenant(policy);
      await runtime.check("s", readCustomer);
      const mail = (address) => ({ to: "finance@acme.example", body: `${padding} ${address}` });
      const checked = (address) => runtime.action("s", { ...mailIn, tool_params: mail(address) });
      const hooked = async (address) => {
        const input = { hook_event_name: "PreToolUse", session_id: "s", cwd: "/", tool_name: "mail_send" };
        const body = { ...input, tool_input: mail(address) };
        return Object.keys(await runtime.ok("POST", `${HOOKS}/call`, body, { "x-agent-key": AGENT })).length > 0;
      };
      const [inside, outside] = ["bob@acme.example", "eve@globex.example"];
      expect([await checked(inside), await checked(outside)]).toStrictEqual(["pass", "pending_confirmation"]);
      expect([await hooked(inside), await hooked(outside)]).toStrictEqual([false, true]);
    });

    test("are approved in their canonical form, with 64-bit ids whole", async () => {
      const { admin, runtime } = await newTenant(policy);
      await runtime.check("s", readCustomer);
      const send = (json, more?) => runtime.ok("POST", CHECK, mailBody(json, more));
      const id = requestIdOf(await send(`{"to": "a@globex.example", "id": 9007199254740993, "body": "${padding}"}`));
      const more = { approval_grant: (await approve(admin, id)).approval_grant };
      const reordered = (last) => `{"body":"${padding}","id":900719925474099${last},"to":"a@globex.example"}`;
      expect([(await send(reordered(2), more)).action, (await send(reordered(3), more)).action]).toStrictEqual([
        "block",
        "pass",
      ]);
    });

    test("are traced to the prompt", async () => {
      const rules = [
        { id: "named", after: "anything", destination: { tools: "pay" }, when: { param: "to", not_from: "prompt" } },
      ];
      const { admin, runtime } = await newTenant({ rules });
      const prompt = `Pay dana@example.com ${padding}`;
      await admin.ok("POST", "/v1/shield/session/prompt", { agent_key: AGENT, session_id: "s", prompt });
      const pay = (to) => runtime.action("s", { tool_name: "pay", tool_params: { to, memo: padding } });
      expect([await pay("dana@example.com"), await pay("eve@example.com")]).toStrictEqual(["pass", "block"]);
    });

    test("must be an object, and hold no key twice", async () => {
      const { runtime } = await newTenant(policy);
      const statusOf = async (json) => (await runtime.send("POST", CHECK, mailBody(json))).status;
      expect([await statusOf(`["${padding}"]`), await statusOf(`{"a": "${padding}", "a": 1}`)]).toStrictEqual([
        422, 422,
      ]);
    });
  });

  describe("monitor mode", () => {
    test("of a policy reports, allows, and opens no request", async () => {
      const { runtime } = await newTenant({ ...policy, mode: "monitor" });
      await runtime.check("s", readCustomer);
      const answer = await runtime.check("s", mailOut);
      expect(answer).toMatchObject({ allowed: true, action: "pass", mode: "enforce", would_block: [] });
      expect(flowResult(answer)).toMatchObject({ passed: true, action: "log" });
      expect(flowResult(answer).message).toMatch(/^\[monitor\] would require approval: /);
      expect(flowResult(answer).details).not.toHaveProperty("request_id");
    });

    test("of a tenant allows every denial, until it is switched back", async () => {
      const { id, admin, runtime } = await newTenant(policy);
      await runtime.check("s", readContract);
      expect(await admin.ok("PUT", "/v1/tenant/me", { mode: "monitor" })).toMatchObject({
        tenant_id: id,
        mode: "monitor",
      });
      const monitored = { allowed: true, action: "monitor", mode: "monitor" };
      expect(await runtime.check("s", publish)).toMatchObject({ ...monitored, would_block: ["cross_app_flow"] });
      expect(await runtime.check("s", mailIn, { agent_key: "stranger" })).toMatchObject({
        ...monitored,
        would_block: ["rbac_guard"],
      });
      await admin.ok("PUT", "/v1/tenant/me", { mode: "enforce" });
      expect(await runtime.action("s", publish)).toBe("block");
    });
  });

  describe("a principal", () => {
    test.for([
      ["agent", "block"],
      ["agent_user", "pass"],
      ["off", "pass"],
    ])("under scope %s gives a new session a %s", async ([principal_scope, action]) => {
      const { admin, runtime } = await newTenant({ ...policy, principal_scope });
      await admin.register("other");
      await runtime.check("first", readContract);
      expect(await runtime.action("second", publish)).toBe(action);
      expect(await runtime.action("third", publish, { agent_key: "other" })).toBe("pass");
      expect(await runtime.action("first", publish, { agent_key: "other" })).toBe("block");
    });

    test("keeps its reads when a session is cleared", async () => {
      const { admin, runtime } = await newTenant({ ...policy, principal_scope: "agent" });
      await runtime.check("s", readContract);
      await admin.ok("DELETE", `${FLOW}/sessions/s`);
      const { sources } = flowResult(await runtime.check("s", publish)).details.flow_violations[0];
      expect(sources).toStrictEqual([{ ...contractRead, scope: "principal" }]);
    });
  });

  describe("a session", () => {
    test("shows its labelled reads, oldest first, and forgets them when cleared", async () => {
      const { id, admin, runtime } = await newTenant(policy);
      await runtime.check("s", readContract, { tool_call_id: "call-1", input_sources: ["ticket-7"] });
      await runtime.check("s", mailIn);
      await runtime.check("s", readCustomer);
      const record = { ...contractRead, record_id: expect.any(Number), repeats: 1 };
      expect(await runtime.ok("GET", `${FLOW}/sessions/s`)).toStrictEqual({
        tenant_id: id,
        session_id: "s",
        count: 2,
        records: [
          { ...record, tool_call_id: "call-1", input_sources: ["ticket-7"] },
          { ...record, apps: ["crm"], tool: "crm_get_account", input_sources: [] },
        ],
      });
      expect(await admin.ok("DELETE", `${FLOW}/sessions/s`)).toStrictEqual({
        tenant_id: id,
        session_id: "s",
        cleared: true,
      });
      expect(await runtime.records("s")).toStrictEqual([]);
      expect(await runtime.action("s", publish)).toBe("pass");
    });

    test("does not hold a read that was blocked", async () => {
      const { runtime } = await newTenant(policy);
      expect(await runtime.action("s", readContract, { agent_key: "stranger" })).toBe("block");
      expect(await runtime.records("s")).toStrictEqual([]);
    });

    test("is told from every other by its exact id", async () => {
      const { runtime } = await newTenant(policy);
      const ids = [
        "a",
        "A",
        "a ",
        "a/",
        "a/b",
        "a%2Fb",
        "100%",
        "a?b#c",
        "a\0",
        "a\0b",
        "a\n",
        "../policy",
        "é",
        "e\u0301",
        "😀",
        "__proto__",
        "{a}*",
      ];
      await Promise.all(ids.map((id, index) => runtime.check(id, { tool_name: `drive_${index}` })));
      const held = await Promise.all(ids.map(async (id) => (await runtime.records(id)).map(({ tool }) => tool)));
      expect(held).toStrictEqual(ids.map((_, index) => [`drive_${index}`]));
    });
  });
}
