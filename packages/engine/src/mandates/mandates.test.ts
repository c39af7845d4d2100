import { describe, expect, test } from "vitest";
import { sessionOfMandate, stateLimits } from "../state/index.ts";
import { fact, given, rejected, START_MS } from "../testing/driver.ts";
import * as run from "../testing/mandate-steps.ts";
import { codeOf, givenRun } from "../testing/mandate-steps.ts";
import * as step from "../testing/steps.ts";

describe("issuing", () => {
  test("a mandate pins the policy in force, or the version that it names, and is audited", () => {
    const after = given(step.saved());
    const { mandate } = after.outcome(run.mandated({ seconds: 60 }));
    expect([mandate.policyVersion, mandate.expiresAtMs]).toStrictEqual([2, START_MS + 60_000]);
    expect(after.audited).toStrictEqual([
      { action: "mandate.issue", target: "m", refused: false, detail: "for bot: a brief", keyId: "admin" },
    ]);
    expect(after.outcome(run.mandated({ id: "older", policyVersion: 1 })).mandate.policyVersion).toBe(1);
  });

  test.each([
    [{}, rejected("conflict", "Mandate 'm' already exists")],
    [{ id: "n", agent: "nobody" }, rejected("forbidden", "Unknown agent key: nobody")],
    [{ id: "n", policyVersion: 2 }, rejected("not_found", "Policy version 2 not found")],
  ])("%j is refused", (terms, refusal) => {
    expect(givenRun().outcome(run.mandated(terms))).toStrictEqual(refusal);
  });

  test.each([
    ["issue a mandate", run.mandated({ id: "n" })],
    ["revoke a mandate", run.mandateRevoked()],
    ["start a run", run.started("other")],
    ["delegate", run.delegated("child", "root")],
    ["end a run", run.ended("root")],
    ["inspect a run", run.inspected("root")],
  ])("a key for another agent cannot %s", (_name, asked) => {
    const after = givenRun({}, step.issued("k", "harness", "aide"));
    expect(after.outcome(step.byKey("k", asked))).toStrictEqual(
      rejected("forbidden", "This key is for agent 'aide', not 'bot'"),
    );
  });
});

describe("revoking", () => {
  test("it ends every open run of the mandate, and no other's", () => {
    const after = givenRun({}, run.delegated("child", "root"), run.started("done"), run.ended("done"));
    after.after(run.mandated({ id: "n" }), run.started("other", { mandate: "n" }));
    const { mandate, endedRuns } = after.outcome(run.mandateRevoked("m", { reason: "went astray" }));
    expect([endedRuns, mandate.revocation]).toStrictEqual([
      ["root", "child"],
      { by: "admin key", reason: "went astray", atMs: START_MS },
    ]);
    expect(after.audited.map(({ action }) => action)).toStrictEqual(["mandate.revoke"]);
    expect(codeOf(after, "calc", { run: "child" })).toBe("RUN_INACTIVE");
    expect(codeOf(after, "calc", { run: "other", mandate: "n" })).toBe("ALLOWED");
  });

  test("no run starts afterwards, even as a retry of one that had finished", () => {
    const after = givenRun({}, run.ended("root"), run.mandateRevoked());
    const refusal = rejected("conflict", "The mandate has been revoked");
    expect(after.outcome(run.started("new"))).toStrictEqual(refusal);
    expect(after.outcome(run.retried("again", "root"))).toStrictEqual(refusal);
  });

  test("the first revocation stands", () => {
    const after = givenRun({}, run.mandateRevoked("m", { by: "Ann" }));
    const { mandate, endedRuns } = after.outcome(run.mandateRevoked("m", { by: "Bob" }));
    expect([mandate.revocation.by, endedRuns, after.audited]).toStrictEqual(["Ann", [], []]);
    expect(after.outcome(run.mandateRevoked("n"))).toStrictEqual(rejected("not_found", "Mandate 'n' not found"));
  });
});

describe("the session", () => {
  test("what one run read binds its parent, and a retry after a long pause", () => {
    const after = givenRun({}, run.delegated("child", "root"));
    run.use(after, "crm_get", { run: "child" });
    expect(codeOf(after, "web_post")).toBe("FLOW_DENIED");
    after.after(step.wait(80_000), run.retried("again", "root"));
    expect(codeOf(after, "web_post", { run: "again" })).toBe("FLOW_DENIED");
    expect(after.session(sessionOfMandate("m"))).toStrictEqual([fact("crm_get", "confidential", [], "desk")]);
  });

  test("a run cannot call in another session", () => {
    expect(givenRun().outcome(run.gatewayCall("calc", { session: "s1" }))).toStrictEqual(
      rejected("bad_capability", "This run capability is not known"),
    );
  });

  test("a mandate is kept, with its runs and receipts, for seven days past its end", () => {
    const after = givenRun({ seconds: 60 });
    const { receiptId } = run.use(after, "calc").gatewayVerdict;
    const kept = () =>
      Object.entries({ Mandate: "m", Usage: "m", Run: "root", Receipt: receiptId }).map(
        ([kind, id]) => after.tenant.read(kind, id) !== undefined,
      );
    after.after(step.wait(60));
    expect(after.outcome(run.started("late"))).toStrictEqual(rejected("conflict", "The mandate has expired"));
    after.after(step.wait(stateLimits.mandateKeptMs / 1000 - 1));
    expect(kept()).toStrictEqual([true, true, true, true]);
    after.after(step.wait(1));
    expect(kept()).toStrictEqual([false, false, false, false]);
  });
});
