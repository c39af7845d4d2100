import { describe, expect, test } from "vitest";
import { lineageLines } from "../state/index.ts";
import { blocked, given, givenNoPolicy, held, monitored, passed, START_MS, warned } from "../testing/driver.ts";
import { call, mail, POLICY, publish, read, saved, scanned, tenantMode, wait } from "../testing/steps.ts";

const WEB = { tool: "web_post", apps: ["web"], exposure: "public" };
const LEAK = "confidential data from crm (crm_get) may not be sent to web (web_post, public destination)";
const NOBODY = "the call has no session_id and no principal";
const QUIET = {
  mode: "enforce",
  destination: WEB,
  violations: [],
  unevaluatedBecause: null,
  request: null,
  approval: null,
};

const toWeb = (id, source, fields = {}) => ({ id, source, destination: { apps: "web" }, ...fields });
const told = ({ allowed, action, flow }) => [allowed, action, flow.effect, flow.message];

describe("the flow result", () => {
  test("is absent when no enabled rule's destination matches", () => {
    const verdict = given(read()).verdict(mail("cfo@acme.com"));
    expect(verdict).toStrictEqual({ allowed: true, action: "pass", mode: "enforce", denial: null, flow: null });
  });

  test("passes when no source matches", () => {
    expect(given(read("wiki_get")).verdict(publish())).toStrictEqual({
      allowed: true,
      action: "pass",
      mode: "enforce",
      denial: null,
      flow: { ...QUIET, action: "allow", effect: "pass", message: "No cross-app flow rule violated" },
    });
  });

  test("blocks with the rule and the read behind it", () => {
    const source = { tool: "crm_get", route: "", apps: ["crm"], classification: "confidential", tags: [] };
    const origin = {
      isUntrusted: false,
      evidence: "authorized",
      path: "tool_check",
      toolCallId: "tc_1",
      scope: "session",
      count: 1,
    };
    const violation = {
      ruleId: "no-publishing",
      action: "block",
      description: "",
      ruleMessage: "",
      safeAlternatives: [],
      minApprovals: 1,
      approvalTtlSeconds: 3600,
      sources: [{ ...source, ...origin, sequence: 4, atMs: START_MS }],
      sourceCount: 1,
      origins: [],
      advice: "",
    };
    const message = `Cross-app flow blocked by rule 'no-publishing': ${LEAK}`;
    expect(given(read("crm_get", { toolCallId: "tc_1" }), wait(5)).verdict(publish())).toStrictEqual({
      allowed: false,
      action: "block",
      mode: "enforce",
      denial: null,
      flow: { ...QUIET, action: "block", effect: "block", message, violations: [violation] },
    });
  });

  test("warns, and lets the call through", () => {
    const after = given(saved({ rules: [toWeb("r", { apps: "crm" }, { action: "warn" })] }), read());
    const message = `Cross-app flow flagged by rule 'r': ${LEAK}`;
    expect(told(after.verdict(publish()))).toStrictEqual([true, "warn", "warn", message]);
  });

  test("holds, and names the request", () => {
    const after = given(saved({ rules: [toWeb("r", { apps: "crm" }, { action: "require_approval" })] }), read());
    const verdict = after.verdict(publish());
    const pending = `Approval request ${verdict.flow.request.id} is pending.`;
    const message = `Cross-app flow requires approval by rule 'r': ${LEAK}. ${pending}`;
    expect(told(verdict)).toStrictEqual([false, "pending_confirmation", "pending_confirmation", message]);
  });

  test.each([
    ["block", "would block: Cross-app flow blocked"],
    ["require_approval", "would require approval: Cross-app flow requires approval"],
    ["warn", "would flag: Cross-app flow flagged"],
  ])("only logs a %s under a monitoring policy", (action, words) => {
    const after = given(saved({ mode: "monitor", rules: [toWeb("r", { apps: "crm" }, { action })] }), read());
    const verdict = after.verdict(publish());
    expect(told(verdict)).toStrictEqual([true, "pass", "log", `[monitor] ${words} by rule 'r': ${LEAK}`]);
    expect([verdict.flow.action, verdict.flow.request]).toStrictEqual([action, null]);
  });

  test.each([{ fail_closed: false }, { mode: "monitor" }])("passes a call from nobody under %j", (fields) => {
    expect(given(saved(fields)).verdict(publish({ session: null })).flow).toStrictEqual({
      ...QUIET,
      action: "allow",
      effect: "pass",
      mode: fields.mode ?? "enforce",
      message: `Cross-app flow not evaluated: ${NOBODY}`,
      unevaluatedBecause: NOBODY,
    });
  });

  test("by default, blocks a call from nobody that a rule or a record concerns", () => {
    const after = given();
    const refusal = [
      false,
      "block",
      "block",
      `Cross-app flow state unavailable and the policy is fail-closed: ${NOBODY}`,
    ];
    expect(told(after.verdict(publish({ session: null })))).toStrictEqual(refusal);
    expect(told(after.verdict(read("crm_get", { session: null })))).toStrictEqual(refusal);
    expect(after.send(call("calc", { session: null }))).toStrictEqual(passed());
  });

  test.each([
    [{}, blocked()],
    [{ fail_closed: false }, passed()],
    [{ principal_scope: "agent" }, passed()],
  ])("under %j, a user's send that omits its session, hours after a read, is %j", (fields, expected) => {
    const after = given(saved(fields), read("crm_get", { user: "ann" }), wait(7200));
    expect(after.send(publish({ session: null, user: "ann" }))).toStrictEqual(expected);
  });

  test("is absent for a read from nobody if the policy fails open", () => {
    expect(given(saved({ fail_closed: false })).verdict(read("crm_get", { session: null })).flow).toBeNull();
  });

  test("takes the rule's own message", () => {
    const after = given(saved({ rules: [toWeb("r", { apps: "crm" }, { message: "Ask legal" })] }), read());
    expect(after.verdict(publish()).flow.message).toBe("Ask legal");
  });

  test("describes tools that belong to no app", () => {
    const rules = [{ id: "r", source: { tags: "mine" }, destination: { tools: "ftp" } }];
    const { flow } = given(saved({ rules }), scanned("calc", ["mine", "ours"])).verdict(call("ftp"));
    expect(lineageLines(flow)).toStrictEqual([
      "tagged [mine, ours] data from unclassified tool (calc) -> an unclassified tool (ftp, internal destination)",
    ]);
  });
});

describe("violations", () => {
  test("come strongest first, and in policy order among equals", () => {
    const actions = { a: "warn", b: "require_approval", c: "block", d: "warn", e: "block" };
    const rules = Object.entries(actions).map(([id, action]) => toWeb(id, { apps: "crm" }, { action }));
    expect(given(saved({ rules }), read()).send(publish())).toStrictEqual(blocked("c", "e", "b", "a", "d"));
  });

  test("count every source, list the newest ten, and trace the newest three", () => {
    const tools = Array.from({ length: 12 }, (_, index) => `crm_${index}`);
    const { flow } = given(...tools.map((tool) => read(tool))).verdict(publish());
    const [{ sources, sourceCount }] = flow.violations;
    expect([sources.map(({ tool }) => tool), sourceCount]).toStrictEqual([tools.slice(2).reverse(), 12]);
    expect(lineageLines(flow)).toStrictEqual(
      [11, 10, 9].map((index) => `confidential data from crm (crm_${index}) -> web (web_post, public destination)`),
    );
  });

  test("list sources for the strongest 32 only", () => {
    const warnings = Array.from({ length: 33 }, (_, index) => toWeb(`w${index}`, { apps: "crm" }, { action: "warn" }));
    const { flow } = given(saved({ rules: [...warnings, toWeb("last", { apps: "crm" })] }), read()).verdict(publish());
    expect(flow.violations.map(({ sources }) => sources.length)).toStrictEqual([...Array(32).fill(1), 0, 0]);
    expect(flow.violations.map(({ sourceCount }) => sourceCount)).toStrictEqual(Array(34).fill(1));
  });

  test("need one fact to meet the whole source", () => {
    const after = given(
      saved({ rules: [toWeb("r", { apps: "crm", tags: "PII" })] }),
      read(),
      scanned("wiki_get", ["PII"]),
    );
    expect(after.send(publish())).toStrictEqual(passed());
    expect(after.after(scanned("crm_get", ["PII"])).send(publish())).toStrictEqual(blocked("r"));
  });

  test("match a tagged fact at the class it was read with and at the tag's, and show the higher", () => {
    const rules = ["internal", "confidential", "restricted"].map((name) => toWeb(name, { classifications: name }));
    const { flow } = given(saved({ rules }), scanned("wiki_get", ["PII", "SSN"])).verdict(publish());
    expect(flow.violations.map(({ ruleId, sources }) => [ruleId, sources[0].classification])).toStrictEqual([
      ["internal", "restricted"],
      ["restricted", "restricted"],
    ]);
  });

  test("never come from the call itself", () => {
    const after = given(saved({ rules: [{ id: "r", source: { apps: "crm" }, destination: { apps: "crm" } }] }));
    expect([after.send(read()), after.send(read())]).toStrictEqual([passed(), blocked("r")]);
  });
});

describe("nothing is judged", () => {
  const disabledRules = POLICY.rules.map((rule) => ({ ...rule, enabled: false }));

  test.each([
    ["no policy", []],
    ["a disabled policy", [saved({ enabled: false })]],
    ["a policy whose rules are all disabled", [saved({ rules: disabledRules })]],
  ])("under %s, but a later policy labels what was read", (_name, steps) => {
    const after = givenNoPolicy(...steps, read());
    expect([after.verdict(publish()).flow, after.session()]).toStrictEqual([null, []]);
    expect(after.after(saved()).send(publish())).toStrictEqual(blocked("no-publishing"));
  });

  test("at a front with flow control off, but other fronts see what was read", () => {
    const after = given(read("crm_get", { flowControlOff: true }));
    expect(after.send(publish({ flowControlOff: true }))).toStrictEqual(passed());
    expect(after.send(publish())).toStrictEqual(blocked("no-publishing"));
  });
});

test("a monitoring tenant turns denials into findings, and opens no request", () => {
  const after = given(read(), tenantMode("monitor"));
  expect(after.send(publish())).toStrictEqual(monitored("no-publishing"));
  expect(after.send(call("calc", { agent: "rejection" }))).toStrictEqual(monitored());
  expect(after.send(call("chat_post"))).toStrictEqual(warned("mind-the-chat"));
  expect(after.verdict(mail()).flow.request).toBeNull();
  expect(after.after(tenantMode("enforce")).send(mail())).toStrictEqual(held("ask-first"));
});
