import { callResultOf } from "@headgate/engine/replay";
import { provenanceLimits } from "@headgate/policy";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { RecordedPolicies } from "./history/policies.ts";
import { originMoves, PLAIN, playOrigins, STOPPING, shadowed, TELLING } from "./testing/origin-histories.ts";
import * as t from "./testing/replaying.ts";

vi.setConfig({ testTimeout: 120_000 });

const SEED = 7;
const samples = (numRuns) => fc.sample(originMoves, { seed: SEED, numRuns });
const brief = ({ action, rules }) => `${action} ${rules}`;
const missing = (wanted, seen) => wanted.filter((each) => !seen.has(each));

// So that a few dozen words reach the bounds.
const real = { ...provenanceLimits };
const poolFingerprintsMax = { prompt: 70, trusted: 70, identifiers: 70, words: 70 };
beforeAll(() => void Object.assign(provenanceLimits, { poolFingerprintsMax, writtenFingerprintsMax: 4 }));
afterAll(() => void Object.assign(provenanceLimits, real));

function policiesIn(entries) {
  const recorded = new RecordedPolicies();
  for (const entry of entries) if (entry.kind === "policy") recorded.add(entry);
  return recorded;
}

function* withGaps(entries, count) {
  for (let end = 3; end < entries.length; end += Math.ceil(entries.length / count)) {
    for (const start of [0, end - 3]) yield [t.withGap(entries, start, end, 160), `with ${start} to ${end} lost`];
  }
}

/** The judged calls whose answer is not the expected one. It notes each call's doubt. */
function wrongIn(calls, expectedOf, uncertainties) {
  const answered = [...calls].filter(({ answer }) => answer !== null);
  for (const { answer } of answered) uncertainties.add(answer.uncertainty);
  return answered
    .filter(({ entry, answer }) => answer.uncertainty === null && brief(answer) !== expectedOf(entry))
    .map(({ entry, answer }) => `${entry.sequence}: ${brief(answer)}, and not ${expectedOf(entry)}`);
}

describe(`under the recorded policies (seed ${SEED})`, () => {
  let drivers = [];
  beforeAll(() => {
    drivers = samples(10).map((moves, run) => playOrigins(moves, t.saved(run % 2 ? STOPPING : TELLING)).driver);
  });
  const asRecorded = ({ recorded }) => brief(recorded);

  test("the histories have all that a replay must follow", () => {
    const seen = new Set();
    for (const entry of drivers.flatMap((driver) => t.entriesOf(driver))) {
      seen.add(entry.isOverdue ? "overdue" : entry.kind);
      for (const rule of entry.recorded?.rules ?? []) seen.add(`rule ${rule}`);
      if (entry.pinnedVersion) seen.add("pinned");
      if (entry.findings?.untrusted?.isPartial) seen.add("bound");
    }
    for (const { decision } of drivers.flatMap(({ history }) => history)) {
      if (decision.outcome.basis?.swaps.length > 0) seen.add("swapped");
    }
    const rules = [...STOPPING.rules.map(({ id }) => id), "unmatched_tools"].map((id) => `rule ${id}`);
    const events = ["prompt", "unlabelling", "clear", "overdue", "pinned", "bound", "swapped"];
    expect(missing([...rules, ...events], seen)).toStrictEqual([]);
  });

  test("the log gives the record, and its export gives the same report", () => {
    for (const driver of drivers) {
      const entries = t.entriesOf(driver);
      const report = t.reportOf(entries);
      const { degraded = 0, ...others } = t.unknownsIn(report);
      expect([report.changed, report.rules_changed, report.unjudged, others]).toStrictEqual([0, 0, degraded, {}]);
      expect(t.reportOf(t.entriesIn(t.exportOf(entries)))).toStrictEqual(report);
    }
  });

  test("with a gap, a call is judged as it was or not at all", () => {
    const uncertainties = new Set();
    for (const [run, driver] of drivers.entries()) {
      const entries = t.entriesOf(driver);
      const recorded = policiesIn(entries);
      for (const [some, lost] of withGaps(entries, 10)) {
        expect(
          wrongIn(t.rejudged(some, null, recorded), asRecorded, uncertainties),
          `run ${run}, ${lost}`,
        ).toStrictEqual([]);
      }
    }
    expect(missing([null, "before_history"], uncertainties)).toStrictEqual([]);
  });

  test("and so it is if some arguments can no longer be opened", () => {
    const uncertainties = new Set();
    for (const driver of drivers) {
      const [open, sealed] = [t.entriesOf(driver), t.withDestroyedKeys(driver)];
      const recorded = policiesIn(open);
      for (const every of [5, 11]) {
        const entries = open.map((entry, index) =>
          index % every === 0 ? { ...sealed[index], assessment: null } : entry,
        );
        expect(wrongIn(t.rejudged(entries, null, recorded), asRecorded, uncertainties)).toStrictEqual([]);
      }
    }
    expect(missing([null, "unreadable_arguments"], uncertainties)).toStrictEqual([]);
  });
});

/** By sequence, the answers of an engine that had the candidate from the start, and no output of a call that it stops. */
function allAlong({ driver, callOf }, fields) {
  const [afresh, stopped, answers] = [new t.Driver(), new Set(), new Map()];
  for (const { input, decision } of driver.history) {
    const { body, metadata } = input.event;
    if (/^(Policy|Shadow)/.test(body.kind) || stopped.has(callOf.get(decision.sequence))) continue;
    // A clear that found no label is not in the history.
    if (decision.outcome.kind === "Rejected") continue;
    afresh.nowMs = input.atMs;
    const unassessed = body.call ? { ...body, call: { ...body.call, assessment: null } } : body;
    const { verdict } = afresh.outcome({ body: unassessed, id: metadata.id, key: metadata.keyId });
    if (body.kind === "TenantCreated") afresh.after(t.withId({ sender: "analyst", number: 1 }, t.saved(fields)));
    if (verdict) answers.set(decision.sequence, brief(callResultOf(verdict)));
    if (verdict && !verdict.allowed) stopped.add(decision.sequence);
  }
  return ({ sequence }) => answers.get(sequence);
}

describe(`under a candidate that was the shadow (seed ${SEED})`, () => {
  const isDirect = ({ kind, way }) => kind !== "save" && way !== "mandate";
  const played = (moves, inForce, candidate) =>
    playOrigins(moves.filter(isDirect), t.saved(inForce), shadowed(candidate));
  const SAME_TERMS = { ...TELLING, rules: [...TELLING.rules, STOPPING.rules.at(-2)] };

  test.each([
    ["beside a plain policy", PLAIN, STOPPING],
    ["beside one whose assessments it takes over", TELLING, SAME_TERMS],
  ])("%s, the log and its export give the answers of an engine that had it all along", (_, inForce, fields) => {
    const [uncertainties, dropped] = [new Set(), new Set()];
    for (const moves of samples(5)) {
      const past = played(moves, inForce, fields);
      const [entries, expectedOf] = [t.entriesOf(past.driver), allAlong(past, fields)];
      for (const each of [entries, t.entriesIn(t.exportOf(entries))]) {
        const calls = [...t.rejudged(each, t.policyWith(fields), policiesIn(entries))];
        expect(wrongIn(calls, expectedOf, uncertainties)).toStrictEqual([]);
        for (const { entry, answer } of calls) if (!answer) dropped.add(entry.use.tool);
      }
      expect(t.unknownsIn(t.reportOf(entries, { policy: t.policyWith(fields) })).unasked_outputs).toBe(undefined);
    }
    expect([...uncertainties].sort()).toStrictEqual(["degraded", null]);
    expect(missing(["contacts_find", "file_create"], dropped)).toStrictEqual([]);
  });

  test("with a gap, a call gets that answer or is not judged", () => {
    const [uncertainties, candidate] = [new Set(), t.policyWith(TELLING)];
    for (const [run, moves] of samples(3).entries()) {
      const past = played(moves, PLAIN, TELLING);
      const [entries, expectedOf] = [t.entriesOf(past.driver), allAlong(past, TELLING)];
      const recorded = policiesIn(entries);
      for (const [some, lost] of withGaps(entries, 6)) {
        expect(
          wrongIn(t.rejudged(some, candidate, recorded), expectedOf, uncertainties),
          `run ${run}, ${lost}`,
        ).toStrictEqual([]);
      }
    }
    expect(missing([null, "before_history"], uncertainties)).toStrictEqual([]);
  });
});
