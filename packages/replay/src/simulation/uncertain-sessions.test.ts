import { describe, expect, test } from "vitest";
import {
  call,
  cleared,
  dismissed,
  entriesOf,
  given,
  POLICY,
  policyWith,
  publish,
  read,
  replayOf,
  reportOf,
  run,
  saved,
  scanned,
  wait,
  withGap,
} from "../testing/replaying.ts";

/** The history with all that came before `steps` lost. */
function lostBefore(driver, ...steps) {
  const lost = entriesOf(driver).length;
  return withGap(entriesOf(driver.after(...steps)), 0, lost);
}

/** Those that are judged must equal the record. */
function unjudgedIn(entries, question) {
  const { changed, rules_changed, unjudged } = reportOf(entries, question);
  expect([changed, rules_changed]).toStrictEqual([0, 0]);
  return unjudged;
}

const ann = (session) => ({ user: "ann", session });

test("a session seen within a lifetime of a gap is not judged, and one seen later is", () => {
  const after = (seconds) => replayOf(lostBefore(given(read()), wait(seconds), publish()));
  expect([after(3599.999), after(3600)].map((replay) => replay.needsEarlierHistory)).toStrictEqual([true, false]);
  expect(after(1).report().answers.after).toStrictEqual({ allow: 0, warn: 0, require_approval: 0, block: 1 });
});

test("a call that no rule concerns is judged all the same", () => {
  expect(unjudgedIn(lostBefore(given(read()), call("calc")))).toBe(0);
});

test("under a candidate it is the candidate's lifetime that counts", () => {
  const entries = lostBefore(given(read()), wait(3600), publish());
  expect(unjudgedIn(entries, { policy: policyWith({ session_ttl_seconds: 7200 }) })).toBe(1);
  expect(unjudgedIn(entries, { policy: policyWith(), baseline: policyWith({ session_ttl_seconds: 7200 }) })).toBe(1);
});

test("each call hands the doubt on, even a refused one, until the session lapses", () => {
  const hourly = given(saved({ session_ttl_seconds: 3600 }), read());
  const entries = lostBefore(hourly, wait(3000), publish(), wait(3000), publish(), wait(3600), publish());
  expect(unjudgedIn(entries)).toBe(2);
});

test("with no lifetime in the policy, a session may be older than a gap for 30 days, and a principal for one", () => {
  const unjudgedAfter = (days, use) => {
    const entries = entriesOf(
      given(saved({ fail_closed: false }), read("crm_get", use), wait(days * 86_400), publish(use)),
    );
    return unjudgedIn(withGap(entries, 0, 3, 30 * 86_400));
  };
  expect([29.9, 30].map((days) => unjudgedAfter(days, {}))).toStrictEqual([1, 0]);
  expect([0.9, 1].map((days) => unjudgedAfter(days, ann(null)))).toStrictEqual([1, 0]);
});

test("which relies on no policy keeping a principal for longer than a day", () => {
  expect(() => policyWith({ principal_window_seconds: 86_401 })).toThrow("86400");
});

test("a clear ends the doubt", () => {
  expect(unjudgedIn(lostBefore(given(read()), cleared(), publish(), read(), wait(3000), publish()))).toBe(0);
});

test("but a cleared session may outlive what today's policy gives it", () => {
  const shorter = saved({ session_ttl_seconds: 60 });
  const entries = lostBefore(given(read()), shorter, cleared(), read(), publish(), wait(60), publish());
  expect(unjudgedIn(entries)).toBe(1);
});

test("a gap in the middle puts known sessions in doubt", () => {
  const entries = entriesOf(given(call("calc"), publish(), read(), publish()));
  expect(unjudgedIn(withGap(entries, 3, 4))).toBe(1);
});

test("only labelled reads keep a principal in doubt", () => {
  const after = (tool) => [wait(3000), call(tool, ann("s2")), wait(1000), publish(ann("s3"))];
  const counts = ["calc", "crm_get"].map((tool) => unjudgedIn(lostBefore(given(read(tool, ann())), ...after(tool))));
  expect(counts).toStrictEqual([0, 1]);
});

describe("a principal whose window may have opened at another time", () => {
  const itemCleared = saved({ apps: { ...POLICY.apps, crm: { tools: "crm_*" } } });
  const calc = call("calc", ann());
  const post = publish(ann("s3"));
  // The real window opens again at the read, and the replay's runs out soon after it.
  const busy = [wait(1000), calc, wait(3000), read("crm_get", ann("s2")), wait(1000)];
  const unjudgedAfter = (...steps) => unjudgedIn(lostBefore(given(itemCleared, calc), ...busy, ...steps));

  test("is judged for as long as its reads have no label", () => {
    expect(unjudgedAfter(post)).toBe(0);
  });

  test("is in doubt once a new policy, or a mandate's, may give them one", () => {
    const pinned = [run.mandated({ policyVersion: 1 }), run.started(), run.gatewayCall("web_post", { user: "ann" })];
    const counts = [[saved(), post], [saved(), calc, post], pinned].map((steps) => unjudgedAfter(...steps));
    expect(counts).toStrictEqual([1, 1, 1]);
  });

  test("falls in step with the real one at a labelled read", () => {
    expect(unjudgedAfter(read("wiki_get", ann()), wait(3000), calc, wait(600), saved(), post)).toBe(0);
  });
});

test("a read with flow control off gets its label later, so it puts such a principal in doubt", () => {
  const off = read("crm_get", { ...ann("s2"), flowControlOff: true });
  const steps = [wait(1000), call("calc", ann()), wait(3000), off, wait(1000), publish(ann("s3"))];
  expect(unjudgedIn(lostBefore(given(call("calc", ann())), ...steps))).toBe(1);
});

test("a dismissal in a doubtful session puts the principal in doubt", () => {
  const ssn = scanned("calc", ["SSN"], ann());
  const steps = [wait(3000), call("calc"), wait(1000), ssn, dismissed(6), publish(ann("s2"))];
  expect(unjudgedIn(lostBefore(given(ssn), ...steps))).toBe(1);
});

test("a mandate's session is in doubt however long it lay idle, unless the history has its opening", () => {
  const post = (mandate) => [run.started(mandate, { mandate }), run.gatewayCall("web_post", { run: mandate, mandate })];
  const before = () => run.givenRun({}, run.gatewayCall("crm_get"));
  expect(unjudgedIn(lostBefore(before(), wait(20_000), ...post("m")))).toBe(1);
  expect(unjudgedIn(lostBefore(before(), run.mandated({ id: "n" }), wait(20_000), ...post("n")))).toBe(0);
});

test("what was read under a policy that is lost leaves every lineage in doubt for 30 days", () => {
  const after = given(read(), saved(), publish(), wait(30 * 86_400), publish());
  const report = reportOf(entriesOf(after).slice(1));
  expect(report.unknowns.map(({ code, count }) => [code, count])).toStrictEqual([
    ["before_history", 1],
    ["policy_not_kept", 1],
  ]);
});
