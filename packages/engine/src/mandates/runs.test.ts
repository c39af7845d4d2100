import { describe, expect, test } from "vitest";
import { entityKey, stateLimits } from "../state/index.ts";
import { rejected, START_MS } from "../testing/driver.ts";
import * as run from "../testing/mandate-steps.ts";
import { codeOf, givenRun, permission, proof } from "../testing/mandate-steps.ts";
import * as step from "../testing/steps.ts";

const conflict = (message) => rejected("conflict", message);
const INACTIVE = "Run authority is no longer active";
const givenTree = () =>
  givenRun({}, run.delegated("child", "root"), run.delegated("grandchild", "child"), run.delegated("sibling", "root"));
const endingsIn = (after) =>
  ["root", "child", "grandchild", "sibling"].map((id) => after.tenant.read("Run", id).ending);

describe("what a run holds", () => {
  test("a run, its child and a retry each hold what is both held and requested", () => {
    const after = givenRun({ permissions: ["crm_*", "mail_send"] });
    const holds = (asked) => after.outcome(asked).run.permissions;
    expect(holds(run.started("a", { permissions: ["crm_get*", "web_post"] }))).toStrictEqual([permission("crm_get*")]);
    expect(holds(run.delegated("b", "a", { permissions: ["*"] }))).toStrictEqual([permission("crm_get*")]);
    after.after(run.ended("a"));
    expect(holds(run.retried("c", "a", { permissions: ["crm_*"] }))).toStrictEqual([permission("crm_get*")]);
    expect(holds(run.delegated("d", "c"))).toStrictEqual([permission("crm_get*")]);
    expect(after.outcome(run.delegated("e", "c", { permissions: ["mail_send"] }))).toStrictEqual(
      conflict("None of the requested permissions is held"),
    );
  });

  test("no run outlasts its parent or its mandate", () => {
    const after = givenRun({ seconds: 1000 }, run.delegated("brief", "root", { seconds: 5 }), run.ended("brief"));
    const lasts = (asked) => (after.outcome(asked).run.expiresAtMs - START_MS) / 1000;
    expect(lasts(run.started("long", { seconds: 5000 }))).toBe(1000);
    expect(lasts(run.delegated("child", "root", { seconds: 5000 }))).toBe(600);
    expect(lasts(run.retried("again", "brief", { seconds: 5000 }))).toBe(600);
    expect(codeOf(after.after(step.wait(599.999)), "calc", { run: "child" })).toBe("ALLOWED");
    expect(codeOf(after.after(step.wait(0.001)), "calc", { run: "child" })).toBe("RUN_INACTIVE");
  });

  test("the registry limits a run by every agent that its authority came through", () => {
    const after = givenRun({}, step.registered("aide", { tools: ["crm_*"] }), step.registered("clerk"));
    after.after(run.delegated("child", "root", { agent: "aide" }), run.delegated("last", "child", { agent: "clerk" }));
    const codes = () => ["crm_get", "calc"].map((tool) => codeOf(after, tool, { run: "last" }));
    expect(codes()).toStrictEqual(["ALLOWED", "SCOPE_DENIED"]);
    after.after(step.updated("aide", { status: "disabled" }));
    expect(codes()).toStrictEqual(["SCOPE_DENIED", "SCOPE_DENIED"]);
    expect(after.outcome(run.delegated("more", "last"))).toStrictEqual(
      rejected("forbidden", "Agent 'aide' is disabled"),
    );
  });
});

describe("endings", () => {
  test.each([
    ["REVOKED", [null, "REVOKED", "REVOKED", null], ["run.revoke"]],
    ["COMPLETED", [null, "COMPLETED", "CANCELLED", null], []],
  ])("a run that is %s takes those below it along", (ending, endings, actions) => {
    const after = givenTree();
    const outcome = after.outcome(run.ended("child", ending));
    expect([outcome.endedRuns, outcome.inactiveBecause]).toStrictEqual([
      ["child", "grandchild"],
      `${INACTIVE}: the run is ${ending}`,
    ]);
    expect([endingsIn(after), after.audited.map(({ action }) => action)]).toStrictEqual([endings, actions]);
  });

  test("the first ending stands", () => {
    const after = givenTree().after(run.ended("child", "REVOKED"), run.ended("root", "FAILED"));
    expect(after.outcome(run.ended("child")).endedRuns).toStrictEqual([]);
    expect(endingsIn(after)).toStrictEqual(["FAILED", "REVOKED", "REVOKED", "CANCELLED"]);
  });

  test("a retry needs a run that is over and was not revoked, and an active parent", () => {
    const after = givenTree().after(run.ended("grandchild"), run.ended("child", "REVOKED"));
    const retry = (id) => after.outcome(run.retried("again", id));
    expect(["sibling", "child", "grandchild"].map(retry)).toStrictEqual([
      conflict("The run is still active: finish it first"),
      conflict("A run that was revoked cannot be retried"),
      conflict(`The parent cannot delegate. ${INACTIVE}: the run is REVOKED`),
    ]);
    after.after(run.ended("sibling", "FAILED"));
    expect(retry("sibling").run).toMatchObject({ retryOf: "sibling", ancestors: ["root"] });
    expect(after.outcome(run.ended("root", "REVOKED")).endedRuns).toStrictEqual(["root", "again"]);
  });

  test.each([
    ["first", ["RUN_INACTIVE", "RUN_INACTIVE", "RUN_INACTIVE"]],
    ["second", ["ALLOWED", "RUN_INACTIVE", "RUN_INACTIVE"]],
  ])("revoking the %s key stops the runs that it started, and those below them", (key, codes) => {
    const after = givenRun({}, step.issued("first", "harness"), step.issued("second", "harness"));
    after.after(step.byKey("first", run.started("a")), step.byKey("second", run.delegated("b", "a")));
    after.after(run.delegated("c", "b", { by: proof("b") }), step.revoked(key));
    expect(["a", "b", "c"].map((id) => codeOf(after, "calc", { run: id }))).toStrictEqual(codes);
  });
});

describe("a capability", () => {
  const asks = {
    delegate: (id, by) => run.delegated("new", id, { by }),
    end: (id, by) => run.ended(id, "REVOKED", by),
    inspect: run.inspected,
  };

  test.each(Object.keys(asks))("may %s at its own run and below, and cannot tell that others exist", (name) => {
    const ask = (id) => givenTree().outcome(asks[name](id, proof("child")));
    expect(["child", "grandchild"].map((id) => ask(id).kind)).toStrictEqual(["RunShown", "RunShown"]);
    for (const id of ["root", "sibling", "none"]) {
      expect(ask(id)).toStrictEqual(rejected("not_found", `Run '${id}' not found`));
    }
  });

  test.each([
    { runId: "root", digest: "digest of roof" },
    { runId: "root", digest: "" },
    { runId: "root", digest: proof("child").digest },
    { runId: "none", digest: "" },
  ])("%j is not known", (forged) => {
    const call = run.gatewayCall("calc");
    call.body.call.run = forged;
    for (const asked of [call, ...Object.values(asks).map((ask) => ask("root", forged))]) {
      expect(givenTree().outcome(asked)).toStrictEqual(rejected("bad_capability", "This run capability is not known"));
    }
  });

  test("once its run has ended, may only look at that run", () => {
    const after = givenTree().after(run.ended("child"));
    const [by, why] = [proof("child"), `${INACTIVE}: the run is COMPLETED`];
    expect(after.outcome(run.inspected("child", by)).inactiveBecause).toBe(why);
    for (const asked of [
      run.inspected("grandchild", by),
      asks.delegate("child", by),
      run.retried("x", "child", { by }),
    ]) {
      expect(after.outcome(asked)).toStrictEqual(rejected("bad_capability", why));
    }
  });
});

describe("limits", () => {
  test("a run's id is used once", () => {
    const after = givenRun({}, run.ended("root", "REVOKED"));
    expect(after.outcome(run.started("root"))).toStrictEqual(conflict("Run 'root' already exists"));
  });

  test("delegation goes eight deep", () => {
    const chain = Array.from({ length: 8 }, (_, depth) => run.delegated(`r${depth + 1}`, depth ? `r${depth}` : "root"));
    expect(givenRun({}, ...chain).outcome(run.delegated("r9", "r8"))).toStrictEqual(
      conflict("Delegation goes at most 8 deep"),
    );
  });

  test("an intersection may not multiply past the limit on permissions", () => {
    const after = givenRun({ permissions: Array.from({ length: 100 }, (_, index) => `tool_${index}`) });
    const on = (...routes) => run.started(routes.join(), { permissions: routes.map((route) => ({ route })) });
    expect(after.outcome(on("a", "b")).run.permissions).toHaveLength(200);
    expect(after.outcome(on("a", "b", "c"))).toStrictEqual(conflict("The run would hold more than 200 permissions"));
  });

  test("a run that ends or expires makes room among the open ones", () => {
    const after = givenRun({}, run.started("brief", { seconds: 1 }));
    for (let count = 2; count < stateLimits.openRunsMax; count++) after.after(run.started(`r${count}`));
    const full = conflict("The mandate has 1000 open runs");
    expect(after.outcome(run.started("a"))).toStrictEqual(full);
    after.after(run.ended("root"), run.started("a"), step.wait(1), run.started("b"));
    expect(after.outcome(run.started("c"))).toStrictEqual(full);
  });

  test("a run cannot fill the state with children that it ends at once", () => {
    const after = givenRun();
    const state = { kind: "Tally", calls: stateLimits.runsMax - 1 };
    after.entities.set(entityKey("acme", "Tally", '["m","runs"]'), { version: 1, expiresAtMs: null, state });
    after.after(run.delegated("last", "root"), run.ended("last"));
    expect(after.outcome(run.delegated("more", "root"))).toStrictEqual(conflict("The mandate has had its 100000 runs"));
  });
});
