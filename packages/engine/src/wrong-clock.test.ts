import { describe, expect, test } from "vitest";
import { openSignIns, stateLimits } from "./state/index.ts";
import { blocked, given, givenNoPolicy, passed } from "./testing/driver.ts";
import * as run from "./testing/mandate-steps.ts";
import * as step from "./testing/steps.ts";

const AHEAD = 100 * 86_400;
const signIns = (after) => openSignIns(after.tenant, "admin").map(({ digest }) => digest);

/** A session whose mail is held on an approved request. */
function givenApproval(after = given()) {
  const id = after.after(step.read()).hold(step.mail());
  return { after: after.after(step.approved(id)), id, send: () => after.send(step.mail(undefined, step.naming(id))) };
}

describe("while the clock is ahead of the confirmed time", () => {
  test("a run that has expired makes room among the open ones", () => {
    const after = run.givenRun();
    for (let count = 1; count < stateLimits.openRunsMax; count++) after.after(run.started(`r${count}`, { seconds: 1 }));
    expect(after.outcome(run.started("early")).kind).toBe("Rejected");
    expect(after.aheadBy(60).outcome(run.started("late")).kind).toBe("RunShown");
  });

  test("a session and its principal keep their labels", () => {
    const lifetimes = { session_ttl_seconds: 60, principal_window_seconds: 60, principal_scope: "agent" };
    const after = givenNoPolicy(step.saved(lifetimes), step.read());
    const sends = () => ["s1", "other"].map((session) => after.send(step.publish({ session })));
    for (const seconds of [AHEAD, 0]) {
      after.aheadBy(seconds).after(step.read("calc"));
      expect(sends()).toStrictEqual(Array(2).fill(blocked("no-publishing")));
    }
  });

  test("an event is still known as a repeat, and an instance as revoked", () => {
    const once = step.withId({ sender: "once", number: 1 }, step.read());
    const after = given(once, step.tokenRequested(), step.instanceRevoked()).aheadBy(AHEAD);
    expect([after.rule(once), after.outcome(step.tokenRequested()).reason]).toStrictEqual([null, "forbidden"]);
  });

  test("an approval and a capability are refused, and work once the clock is back", () => {
    const { after, id, send } = givenApproval();
    const capability = after.after(step.tokenRequested()).mint(step.call("calc", step.minting()));
    after.aheadBy(AHEAD).after(step.ranOut(id));
    expect([send(), after.outcome(step.presented(capability)).refusal]).toStrictEqual([
      blocked("ask-first"),
      "cap expired",
    ]);
    after.aheadBy(0);
    expect([send(), after.outcome(step.presented(capability)).refusal]).toStrictEqual([passed("ask-first"), null]);
  });

  test("a denial still voids an approval", () => {
    const { after, id, send } = givenApproval();
    after.aheadBy(AHEAD).after(step.denied(id)).aheadBy(0);
    expect(send()).toStrictEqual(blocked("ask-first"));
  });

  test("a revocation still reaches a mandate's runs", () => {
    const after = run.givenRun({ seconds: 86_400 });
    after.aheadBy(7200).after(run.started("second"), run.mandateRevoked()).aheadBy(0);
    expect(run.codeOf(after, "calc")).toBe("RUN_INACTIVE");
  });

  test("a sign-out still counts, and a sign-in ends no other", () => {
    const after = given(step.signedIn("kept"), step.signedIn("ended")).aheadBy(AHEAD);
    after.after(step.signedOut("admin", "ended"), step.signedIn("early")).aheadBy(0);
    expect(signIns(after)).toStrictEqual(["kept"]);
  });
});

describe("once the clock is back, what was issued while it was ahead has expired", () => {
  test("an approval, and for good", () => {
    const { after, id, send } = givenApproval(given().aheadBy(7200));
    after.aheadBy(0);
    expect(send()).toStrictEqual(blocked("ask-first"));
    after.after(step.ranOut(id), step.wait(7200));
    expect(send()).toStrictEqual(blocked("ask-first"));
  });

  test("a mandate and its run", () => {
    const after = givenNoPolicy().aheadBy(AHEAD).after(run.mandated(), run.started()).aheadBy(0);
    expect(run.codeOf(after, "calc")).toBe("RUN_INACTIVE");
    expect(after.outcome(run.started("again")).message).toBe("The mandate has expired");
  });
});
