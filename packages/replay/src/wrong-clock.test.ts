import { expect, test } from "vitest";
import * as t from "./testing/replaying.ts";

const AHEAD = 100 * 86_400;
const SHORT = { session_ttl_seconds: 60, principal_window_seconds: 60 };

/** The clock is far ahead for two calls, and then comes back. */
function withJump(...before) {
  const driver = t.givenNoPolicy(t.saved(SHORT), ...before, t.read());
  driver.aheadBy(AHEAD).after(t.publish(), t.call("calc", { session: "other" }));
  return driver.aheadBy(0).after(t.read("crm_get", { session: "s2" }), t.wait(60), t.publish({ session: "s2" }));
}

test("a replay forgets a session when the decider did, whatever the clock said", () => {
  const entries = t.entriesOf(withJump());
  for (const each of [entries, t.entriesIn(t.exportOf(entries))]) {
    const report = t.reportOf(each);
    expect(report).toMatchObject({ calls: 5, changed: 0, unknowns: [], answers: { after: { allow: 4, block: 1 } } });
    expect(report.timeline.buckets.reduce((sum, { calls }) => sum + calls, 0)).toBe(5);
  }
});

test("a clock that is ahead does not end the doubt over a session that is older than the history", () => {
  const report = t.reportOf(t.withGap(t.entriesOf(withJump()), 0, 2, 60));
  expect(report).toMatchObject({ changed: 0, unjudged: 1 });
});

test("nor does it end a replay's window", () => {
  const report = t.reportOf(withJump(), { untilMs: t.START_MS + 3_600_000 });
  expect(report).toMatchObject({ calls: 3, changed: 0 });
});
