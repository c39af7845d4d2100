import { describe, expect, test } from "vitest";
import { consentOf, degradedVerdict, sessionOfKey, stateLimits } from "../state/index.ts";
import { blocked, brief, givenNoPolicy, held, monitored, passed, warned } from "../testing/driver.ts";
import * as run from "../testing/mandate-steps.ts";
import { budget, codeOf, gatewayCall, givenRun, use } from "../testing/mandate-steps.ts";
import * as step from "../testing/steps.ts";

const OUTSIDE = { params: { to: "eve@rival.io" } };
const PAYER = { issues: { payer: ["case", "PAYMENT"] } };

describe("the order of checks", () => {
  const faults = [
    ["RUN_INACTIVE", { steps: [run.ended("last")] }],
    ["SCOPE_DENIED", { permissions: ["calc"] }],
    ["INVALID_REFERENCE", { token: "raw payer" }],
    ["BUDGET_EXHAUSTED", { callsMax: 0 }],
    ["FLOW_DENIED", {}],
  ];

  /** The code of a call that has this fault and all the later ones. */
  function codeFrom(index, ...setting) {
    const scene = Object.assign({}, ...faults.slice(index).map(([, fault]) => fault));
    const { steps = [], permissions, token = "payer", callsMax = 1 } = scene;
    const after = givenRun({ budgets: [budget("people_*", callsMax)] }, run.started("last", { permissions }));
    use(after, "payments_list", PAYER);
    return codeOf(after.after(...steps, ...setting), "people_resolve", { run: "last", params: { case: token } });
  }
  const codes = faults.map(([code]) => code);

  test("is authority, scope, references, budgets, flow", () => {
    expect(faults.map((_, index) => codeFrom(index))).toStrictEqual(codes);
  });

  test("in a monitoring tenant only the flow is let through", () => {
    const seen = faults.map((_, index) => codeFrom(index, step.tenantMode("monitor")));
    expect(seen).toStrictEqual(codes.with(-1, "ALLOWED"));
  });

  test.each([
    ["calc", {}, "run_authority"],
    ["people_resolve", { run: null }, "reference"],
    ["calc", { run: null }, undefined],
  ])("in an outage %s with %j is refused by %s, in any mode", (tool, options, guardrail) => {
    const { tenant } = givenRun({}, step.tenantMode("monitor"));
    const verdict = degradedVerdict(gatewayCall(tool, options).body.call, null, tenant, "down");
    expect([verdict.allowed, verdict.denial?.guardrail]).toStrictEqual([!guardrail, guardrail]);
  });
});

describe("the mandate's policy and today's", () => {
  const rule = (id, action, fields) => ({
    id,
    action,
    source: { apps: "crm" },
    destination: { apps: "mail" },
    ...fields,
  });
  const only = (...rules) => step.saved({ rules });

  function afterRead(pinned, today) {
    const after = givenNoPolicy(pinned, run.mandated(), run.started(), today);
    use(after, "crm_get");
    return after;
  }
  const mail = (after, options = {}) => use(after, "mail_send", { ...OUTSIDE, ...options }).verdict;

  const ladder = [
    [only(), passed()],
    [step.saved({ mode: "monitor", rules: [rule("watch", "block")] }), passed("watch")],
    [only(rule("flag", "warn")), warned("flag")],
    [only(rule("ask", "require_approval")), held("ask")],
    [only(rule("stop", "block")), blocked("stop")],
  ];

  test("the stricter wins, whichever it is", () => {
    for (const [first, [pinned]] of ladder.entries()) {
      for (const [second, [today]] of ladder.entries()) {
        expect(brief(mail(afterRead(pinned, today)))).toStrictEqual(ladder[Math.max(first, second)][1]);
      }
    }
  });

  test.each([
    ["deleted", step.deleted()],
    ["disabled", step.saved({ enabled: false })],
    ["stripped of its apps", step.saved({ apps: {}, exposure_rules: [], rules: [] })],
  ])("the mandate's still holds once today's is %s", (_name, today) => {
    expect(brief(mail(afterRead(step.saved(), today)))).toStrictEqual(held("ask-first"));
  });

  test("the front's reading of the arguments counts under today's only", () => {
    const after = afterRead(step.saved(), step.saved({ exposure_rules: [] }));
    expect(brief(mail(after, { assessment: { policyVersion: 2, exposure: "internal" } }))).toStrictEqual(
      held("ask-first"),
    );
  });

  test("where both hold a call, the approval is for the rules of both, at the higher quorum", () => {
    const ask = (id, min_approvals) => rule(id, "require_approval", { min_approvals });
    const after = afterRead(only(ask("both", 2), ask("old", 1)), only(ask("both", 1), ask("new", 1)));
    const { flow } = mail(after);
    expect(new Set(flow.violations.map(({ ruleId }) => ruleId))).toStrictEqual(new Set(["both", "new", "old"]));
    expect(mail(after.after(step.approved(flow.request.id))).allowed).toBe(false);
    expect(mail(after.after(step.approved(flow.request.id, "Bob"))).allowed).toBe(true);
  });

  test("a rule that today only warns is still among those to approve", () => {
    const today = only(rule("ask", "require_approval"), rule("softened", "warn"));
    const after = afterRead(only(rule("softened", "require_approval")), today);
    const { violations } = after.tenant.read("Request", mail(after).flow.request.id);
    expect(violations.map(({ ruleId }) => ruleId)).toStrictEqual(["ask", "softened"]);
  });

  test("with flow control off neither is judged, and the run's scope still holds", () => {
    const after = afterRead(step.saved(), step.saved()).after(run.started("narrow", { permissions: ["calc"] }));
    const codes = ["root", "narrow"].map((id) => codeOf(after, "web_post", { run: id, flowControlOff: true }));
    expect(codes).toStrictEqual(["ALLOWED", "SCOPE_DENIED"]);
  });

  test("a mandate whose policy this release cannot read admits nothing", () => {
    const unreadable = step.event("PolicySaved", {
      document: '{"mode": "strict"}',
      restoredFrom: null,
      ifVersion: null,
    });
    expect(codeOf(afterRead(unreadable, step.saved()), "calc")).toBe("RUN_INACTIVE");
  });

  test("the violations of both are strongest first, with sources for no more than one policy may show", () => {
    const many = (prefix, action) => Array.from({ length: 20 }, (_, index) => rule(`${prefix}${index}`, action));
    const after = afterRead(only(...many("old", "block")), only(rule("stop", "block"), ...many("new", "warn")));
    const { violations } = mail(after).flow;
    expect(violations.map(({ action }) => action)).toStrictEqual([
      ...Array(21).fill("block"),
      ...Array(20).fill("warn"),
    ]);
    expect(violations.filter(({ sources }) => sources.length > 0)).toHaveLength(stateLimits.violationsWithSourcesMax);
  });

  test("of two that only monitor, the one that would do more is reported", () => {
    const watching = (action) => step.saved({ mode: "monitor", rules: [rule(action, action)] });
    for (const actions of [
      ["warn", "block"],
      ["block", "warn"],
    ]) {
      const { flow } = mail(afterRead(...actions.map(watching)));
      expect(flow).toMatchObject({ effect: "log", action: "block", message: expect.stringContaining("would block") });
    }
  });

  const naming = (action) => step.saved({ references: action ? [{ tools: "calc", action }] : [] });

  test.each([
    ["read", "read", "ALLOWED"],
    ["read", null, "ALLOWED"],
    ["read", "write", "SCOPE_DENIED"],
    ["write", "read", "SCOPE_DENIED"],
    [null, "read", "SCOPE_DENIED"],
  ])("a mandate to read, and a tool whose action was %s and is now %s: %s", (then, now, code) => {
    const after = givenNoPolicy(naming(then), run.mandated({ permissions: [{ action: "read" }] }), run.started());
    expect(codeOf(after.after(naming(now)), "calc")).toBe(code);
  });

  test("an argument that either gives to references takes no raw id", () => {
    for (const [pinned, today] of [
      [run.savedWithReferences(), step.saved()],
      [step.saved(), run.savedWithReferences()],
    ]) {
      expect(codeOf(afterRead(pinned, today), "people_resolve", { params: { case: "7" } })).toBe("INVALID_REFERENCE");
    }
  });

  test("a mandate whose policy is no longer kept admits nothing", () => {
    const after = givenRun();
    const save = step.event("PolicySaved", { document: "{}", restoredFrom: null, ifVersion: null });
    after.after(...Array(stateLimits.policyVersionsKept - 1).fill(save));
    expect(codeOf(after, "calc")).toBe("ALLOWED");
    expect(use(after.after(save), "calc").verdict.denial.message).toBe(
      "Run authority is no longer active: policy version 1 can no longer be read",
    );
  });
});

describe("a held call", () => {
  function approved(fields = {}) {
    const after = givenRun();
    use(after, "crm_get", fields);
    const { flow } = use(after, "mail_send", { ...OUTSIDE, ...fields }).verdict;
    return after.after(step.approved(flow.request.id));
  }

  test.each([{}, { run: null }])("passes once after its approval, and no other call does (%j)", (who) => {
    const after = approved(who);
    const codes = ["bob@rival.io", "eve@rival.io", "eve@rival.io"].map((to) =>
      codeOf(after, "mail_send", { ...who, params: { to } }),
    );
    expect(codes).toStrictEqual(["APPROVAL_REQUIRED", "ALLOWED", "APPROVAL_REQUIRED"]);
  });

  test("must name its approval on /tool/check", () => {
    const after = approved({ run: null });
    expect(after.send(step.mail("eve@rival.io", { route: "desk" }))).toStrictEqual(held("ask-first"));
  });

  test("does not pass once the mandate is revoked", () => {
    expect(codeOf(approved().after(run.mandateRevoked()), "mail_send", OUTSIDE)).toBe("RUN_INACTIVE");
  });

  test("needs no second approval for a later round, unless another rule now holds it", () => {
    const after = approved();
    const resumes = consentOf(use(after, "mail_send", OUTSIDE).verdict.flow);
    const round = { params: { ...OUTSIDE.params, $input: "yes" }, resumes };
    expect(codeOf(after, "mail_send", round)).toBe("ALLOWED");
    after.after(step.saved({ rules: [step.askFirst(), step.askFirst({ id: "legal" })] }));
    expect(codeOf(after, "mail_send", round)).toBe("APPROVAL_REQUIRED");
  });

  test("is only reported in a monitoring tenant", () => {
    const after = givenRun({}, step.tenantMode("monitor"));
    use(after, "crm_get");
    expect(after.send(gatewayCall("mail_send", OUTSIDE))).toStrictEqual(monitored("ask-first"));
  });
});

test.each([
  [["*"], ["*"], ["payments_count", "tickets_list"]],
  [["p*"], ["*"], ["payments_count"]],
  [[{ action: "read" }], ["*"], ["tickets_list"]],
  [["p*", { route: "shop", tool: "tickets_list" }], ["*"], ["payments_count", "tickets_list"]],
  [["*"], ["p*"], ["payments_count"]],
])("a run that holds %j, of an agent with the tools %j, is offered %j", (permissions, tools, alternatives) => {
  const after = givenRun({ permissions }, step.updated("bot", { tools }));
  use(after, "payments_list", PAYER);
  expect(use(after, "people_resolve", { params: { case: "payer" } }).gatewayVerdict.safeAlternatives).toStrictEqual(
    alternatives,
  );
});

test("a run has the tools of its mandate's role", () => {
  const rolePermissions = [{ role: "clerk", tools: ["calc"] }];
  const after = givenRun({ role: "clerk" }, step.updated("bot", { rolePermissions }));
  const codes = ["calc", "crm_get"].map((tool) => codeOf(after, tool, { role: "clerk" }));
  expect(codes).toStrictEqual(["ALLOWED", "SCOPE_DENIED"]);
});

describe("a method that is judged as a tool", () => {
  const method = { path: "mcp_request" };

  test("is limited by a mandate, but not by the registry", () => {
    const after = givenRun({ permissions: ["resources/*"] }, step.updated("bot", { tools: ["calc"] }));
    expect(codeOf(after, "resources/read", method)).toBe("ALLOWED");
    expect(codeOf(after, "prompts/get", method)).toBe("SCOPE_DENIED");
    expect(codeOf(after, "resources/read")).toBe("SCOPE_DENIED");
  });

  test.each([
    ["resources/read", "FLOW_DENIED"],
    ["prompts/get", "FLOW_DENIED"],
    ["completion/complete", "ALLOWED"],
  ])("after %s, which source_tools leave out, a public send is %s", (tool, code) => {
    const crm = { routes: "sales", classification: "confidential", source_tools: "get_*" };
    const after = givenNoPolicy(step.saved({ apps: { ...step.POLICY.apps, crm } }));
    use(after, tool, { ...method, run: null, route: "sales" });
    expect(codeOf(after, "web_post", { run: null })).toBe(code);
  });
});

describe("a caller with a key and a token", () => {
  const keyAlone = { run: null, session: sessionOfKey("runtime") };
  const both = { run: null, keySession: keyAlone.session };

  test("cannot shed a read by leaving the token off", () => {
    const after = givenRun();
    use(after, "crm_get", both);
    expect(codeOf(after, "web_post", keyAlone)).toBe("FLOW_DENIED");
  });

  test("nor by making only refused calls until the key's session would have expired", () => {
    const after = givenRun();
    use(after, "crm_get", both);
    use(after.after(step.wait(3000)), "web_post", both);
    expect(codeOf(after.after(step.wait(3000)), "web_post", keyAlone)).toBe("FLOW_DENIED");
  });
});
