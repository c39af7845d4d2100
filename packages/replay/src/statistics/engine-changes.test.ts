import { ENGINE_VERSION } from "@headgate/engine";
import { expect, test } from "vitest";
import {
  call,
  changesIn,
  entriesOf,
  given,
  mail,
  POLICY,
  policyWith,
  publish,
  read,
  replayOf,
  reportOf,
  unknownsIn,
  withGap,
} from "../testing/replaying.ts";

/** Stands in for an older engine, which allowed the calls with this tool whatever the policy said. */
function byOlderEngine(entries, lenientTool = "web_post") {
  return entries.map((entry) => {
    if (entry.kind !== "call") return entry;
    const recorded = entry.use.tool === lenientTool ? { action: "allow", rules: [] } : entry.recorded;
    return { ...entry, engineVersion: ENGINE_VERSION - 1, recorded };
  });
}

const history = () => byOlderEngine(entriesOf(given(read(), publish(), mail())));

test.for([null, policyWith()])("what today's engine answers differently is not put down to the policy", (policy) => {
  const report = reportOf(history(), { policy });
  expect(report).toMatchObject({ calls: 3, changed: 0, rules_changed: 0, loosened: 0, samples: [] });
  expect(report.engine).toMatchObject({ recorded_versions: [ENGINE_VERSION - 1], changed: 1, newly_blocked: 1 });
  expect([changesIn(report.engine), unknownsIn(report)]).toStrictEqual([["s1 web_post newly_blocked"], {}]);
});

test("a candidate is compared with what today's engine makes of the recorded policies", () => {
  const report = reportOf(history(), { policy: policyWith({ rules: POLICY.rules.slice(2) }) });
  expect([changesIn(report), report.loosened, report.engine.changed]).toStrictEqual([
    ["s1 web_post newly_allowed", "s1 mail_send newly_allowed"],
    2,
    1,
  ]);
});

test("so is a call that today's engine decided, in a session that the older one began", () => {
  const entries = history().map((entry) =>
    entry.use?.tool === "web_post" ? { ...entry, engineVersion: ENGINE_VERSION } : entry,
  );
  expect(reportOf(entries, { policy: policyWith() })).toMatchObject({ changed: 0, engine: { changed: 1 } });
});

test("with one engine all along, a difference from the record is not excused", () => {
  const entries = history().map((entry) => ({ ...entry, engineVersion: ENGINE_VERSION }));
  for (const policy of [null, policyWith()])
    expect(reportOf(entries, { policy })).toMatchObject({ changed: 1, engine: { recorded_versions: [], changed: 0 } });
});

test("with a baseline, both sides have today's engine", () => {
  const report = reportOf(history(), { policy: policyWith(), baseline: policyWith() });
  expect([report.changed, report.engine.changed, unknownsIn(report)]).toStrictEqual([0, 0, {}]);
});

test("where the recorded policy cannot be tried again, the report says that the engine may be the cause", () => {
  const report = reportOf(history().slice(1), { policy: policyWith() });
  expect([report.changed, report.engine.changed, unknownsIn(report).other_engine]).toStrictEqual([1, 0, 1]);
});

test("a replay asks for earlier history if only the recorded policies need it", () => {
  const entries = byOlderEngine(entriesOf(given(call("calc"), { waitMs: 100_000 }, read(), publish())));
  const policy = policyWith({ session_ttl_seconds: 60, principal_window_seconds: 60 });
  expect(replayOf(withGap(entries, 0, 2), { policy }).needsEarlierHistory).toBe(true);
});
