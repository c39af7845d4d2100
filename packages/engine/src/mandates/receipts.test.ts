import { describe, expect, test } from "vitest";
import { entityKey, stateLimits } from "../state/index.ts";
import { START_MS } from "../testing/driver.ts";
import * as run from "../testing/mandate-steps.ts";
import { budget, codeOf, givenRun, receiptOf, use } from "../testing/mandate-steps.ts";

const LATER_ROUND = { resumes: { rules: [], approvals: 0 } };

describe("budgets", () => {
  test("all the runs of a mandate draw on the same budgets, and a call on each that it matches", () => {
    const budgets = [budget("wiki_get", 1), budget("wiki_*", 2)];
    const after = givenRun({ budgets }, run.delegated("child", "root"));
    expect(codeOf(after, "wiki_get", { run: "child" })).toBe("ALLOWED");
    expect(use(after, "wiki_get").verdict.denial.message).toBe("The mandate's budget of 1 for 'wiki_get' is spent");
    after.after(run.ended("root"), run.retried("again", "root"));
    const codes = ["wiki_list", "wiki_list", "calc"].map((tool) => codeOf(after, tool, { run: "again" }));
    expect(codes).toStrictEqual(["ALLOWED", "BUDGET_EXHAUSTED", "ALLOWED"]);
    expect(after.tenant.read("Usage", "m").spent).toStrictEqual([1, 2]);
  });

  test("a refused or held call costs nothing, and one that fails upstream stays spent", () => {
    const after = givenRun({ budgets: [budget("*", 2)] });
    const calls = [
      ["crm_get"],
      ["web_post"],
      ["mail_send", { params: { to: "eve@rival.io" } }],
      ["calc", { isFailure: true }],
      ["calc"],
    ];
    expect(calls.map((each) => codeOf(after, ...each))).toStrictEqual([
      "ALLOWED",
      "FLOW_DENIED",
      "APPROVAL_REQUIRED",
      "ALLOWED",
      "BUDGET_EXHAUSTED",
    ]);
  });

  test("a later round costs nothing, but needs a run that is still active", () => {
    const after = givenRun({ budgets: [budget("calc", 1)] });
    use(after, "calc");
    const receipt = receiptOf(after, use(after, "calc", LATER_ROUND));
    expect(receipt).toMatchObject({ code: null, counterBefore: 1, counterAfter: 1 });
    expect(after.tenant.read("Usage", "m").spent).toStrictEqual([1]);
    expect(codeOf(after.after(run.mandateRevoked()), "calc", LATER_ROUND)).toBe("RUN_INACTIVE");
  });

  test("a tool's name in another case draws on its budget, as a server may ignore case", () => {
    const after = givenRun({ budgets: [budget("Calc", 1)] });
    expect(["calc", "CALC"].map((tool) => codeOf(after, tool))).toStrictEqual(["ALLOWED", "BUDGET_EXHAUSTED"]);
  });

  test.each(["call", "write"])("a budget for the action %s counts a tool that either policy names so", (action) => {
    const after = givenRun({ budgets: [budget({ action }, 1)] });
    after.after(run.savedWithReferences({ references: [{ tools: "calc", action: "write" }] }));
    expect([codeOf(after, "calc"), codeOf(after, "calc")]).toStrictEqual(["ALLOWED", "BUDGET_EXHAUSTED"]);
  });
});

describe("receipts", () => {
  test("a receipt names its causes and its rule, and holds no token or value", () => {
    const after = givenRun();
    const listed = use(after, "payments_list", { issues: { payer: ["subject", "PAYMENT"] } });
    const found = use(after, "cases_find", { params: { subject: "payer" }, issues: { found: ["case"] } });
    const denied = use(after, "people_resolve", { params: { case: "found" } });
    expect(receiptOf(after, denied)).toStrictEqual({
      kind: "Receipt",
      id: expect.stringMatching(/^rcp_[0-9a-f]{10}$/),
      sequence: 10,
      atMs: START_MS,
      mandateId: "m",
      runId: "root",
      call: { route: "desk", tool: "people_resolve", action: "read", resourceKind: "" },
      code: "FLOW_DENIED",
      ruleId: "no-tracing",
      reason:
        "Cross-app flow blocked by rule 'no-tracing': a reference from cases_find with the ancestry [PAYMENT] may not be sent to an unclassified tool (people_resolve, internal destination)",
      outcome: "NOT_INVOKED",
      causedBy: [listed.gatewayVerdict.receiptId, found.gatewayVerdict.receiptId],
      inputAliases: [expect.stringMatching(/^ref:[\w-]{12}$/)],
      argumentBytes: expect.any(Number),
      resultSummary: null,
      counterBefore: 0,
      counterAfter: 0,
      policyVersion: 1,
    });
  });

  test.each([
    [false, "SUCCEEDED"],
    [true, "FAILED"],
  ])("a receipt is pending until the first report of its result (failure: %s)", (isFailure, outcome) => {
    const after = givenRun();
    const allowed = after.outcome(run.gatewayCall("calc"));
    expect(receiptOf(after, allowed).outcome).toBe("PENDING");
    after.after(run.mandateRevoked(), run.resultOf(allowed, { isFailure }));
    after.after(run.resultOf(allowed, { isFailure: !isFailure }));
    expect(receiptOf(after, allowed)).toMatchObject({ outcome, resultSummary: "a result" });
  });

  test("the counter is of one tool on one route", () => {
    const after = givenRun();
    const calls = [["calc"], ["calc"], ["calc", { route: "shop" }], ["wiki_get"]];
    expect(calls.map((each) => receiptOf(after, use(after, ...each)).counterAfter)).toStrictEqual([1, 2, 1, 1]);
  });

  function setCount(after, kind, id, state) {
    after.entities.set(entityKey("acme", kind, id), { version: 1, expiresAtMs: null, state: { kind, ...state } });
    return after;
  }
  const withRoomForOne = (after) =>
    setCount(after, "Usage", "m", { mandateId: "m", receipts: stateLimits.receiptsMax - 1, spent: [] });

  test("with no room for a receipt, no call is allowed", () => {
    const after = withRoomForOne(givenRun());
    expect(codeOf(after, "calc")).toBe("ALLOWED");
    const { gatewayVerdict, verdict } = use(after, "calc", LATER_ROUND);
    expect([gatewayVerdict.code, gatewayVerdict.receiptId, verdict.denial.message]).toStrictEqual([
      "BUDGET_EXHAUSTED",
      null,
      "The mandate has had its 100000 calls",
    ]);
  });

  test("a revoked run gets receipts, but cannot use up the room of those still at work", () => {
    const after = withRoomForOne(givenRun({}, run.delegated("child", "root"), run.ended("child", "REVOKED")));
    expect(receiptOf(after, use(after, "calc", { run: "child" })).code).toBe("RUN_INACTIVE");
    expect(codeOf(after, "calc")).toBe("ALLOWED");
  });

  test("the receipts of ended runs have a limit of their own", () => {
    const after = givenRun({}, run.ended("root"));
    setCount(after, "Tally", '["m","inactive"]', { calls: stateLimits.inactiveReceiptsMax - 1 });
    const passages = [use(after, "calc").gatewayVerdict, use(after, "calc").gatewayVerdict];
    expect(passages).toMatchObject([
      { code: "RUN_INACTIVE", receiptId: expect.any(String) },
      { code: "RUN_INACTIVE", receiptId: null },
    ]);
  });

  test("a call with no mandate has no receipt", () => {
    expect(use(givenRun(), "calc", { run: null }).gatewayVerdict.receiptId).toBeNull();
  });
});
