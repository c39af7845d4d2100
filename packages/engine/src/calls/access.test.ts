import { expect, test } from "vitest";
import { given, passed } from "../testing/driver.ts";
import { byKey, call, issued, publish, read, registered, removed, updated } from "../testing/steps.ts";

const rolePermissions = [
  { role: "sales", tools: ["crm_*", "calc"] },
  { role: "intern", tools: [] },
];

test.each([
  [{ tools: ["crm_*"] }, null, null],
  [{ tools: ["crm_*"] }, "any role", null],
  [{ tools: ["crm_list"] }, null, "Agent 'aide' is not allowed to use tool 'crm_get'"],
  [{ tools: [] }, null, "Agent 'aide' is not allowed to use tool 'crm_get'"],
  [{ status: "disabled" }, null, "Agent 'aide' is disabled"],
  [{ status: "inactive" }, null, "Agent 'aide' is inactive"],
  [{ rolePermissions }, "sales", null],
  [{ rolePermissions, tools: [] }, "sales", null],
  [{ rolePermissions, tools: ["calc"] }, "sales", "Agent 'aide' is not allowed to use tool 'crm_get'"],
  [{ rolePermissions }, "intern", "Role 'intern' is not allowed to use tool 'crm_get'"],
  [{ rolePermissions }, "boss", "Unknown agent key: aide (it has no role 'boss')"],
  [{ rolePermissions }, null, "Agent 'aide' has role permissions: send user_role or X-User-Role"],
])("profile %#, with the role %s: %s", (profile, role, message) => {
  const { allowed, denial } = given(registered("aide", profile)).verdict(read("crm_get", { agent: "aide", role }));
  expect([allowed, denial]).toStrictEqual([message === null, message && { guardrail: "rbac_guard", message }]);
});

test("an unknown agent is refused before the flow check", () => {
  expect(given(read()).verdict(publish({ agent: "rejection" }))).toStrictEqual({
    allowed: false,
    action: "block",
    mode: "enforce",
    denial: { guardrail: "rbac_guard", message: "Unknown agent key: rejection" },
    flow: null,
  });
});

test("a refused call reads nothing", () => {
  expect(given(read("crm_get", { agent: "rejection" })).session()).toStrictEqual([]);
});

test("a change to the registry counts from the next call", () => {
  const after = given(read());
  const refusalAfter = (step) => after.after(step).verdict(read()).denial?.message;
  expect(refusalAfter(updated("bot", { tools: ["calc"] }))).toBe("Agent 'bot' is not allowed to use tool 'crm_get'");
  expect(refusalAfter(removed("bot"))).toBe("Unknown agent key: bot");
  expect(refusalAfter(registered("bot"))).toBeUndefined();
});

test("the agent header must name the calling agent", () => {
  const after = given();
  expect(after.send(call("calc", { agentHeader: "bot" }))).toStrictEqual(passed());
  expect(after.verdict(call("calc", { agentHeader: "aide" })).denial).toStrictEqual({
    guardrail: "agent_identity",
    message: "X-Agent-Key names 'aide', but agent_key is 'bot'",
  });
});

test("a key bound to one agent speaks for no other", () => {
  const after = given(registered("aide"), issued("bound", "runtime", "aide"));
  expect(after.send(byKey("bound", call("calc", { agent: "aide" })))).toStrictEqual(passed());
  expect(after.verdict(byKey("bound", call("calc"))).denial).toStrictEqual({
    guardrail: "agent_identity",
    message: "This key is for agent 'aide', not 'bot'",
  });
});
