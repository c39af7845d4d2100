import { callResultOf } from "@headgate/engine/replay";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { approvalHistory, playApprovals } from "../../engine/src/testing/approval-histories.ts";
import { history, moves, play, policy } from "../../engine/src/testing/histories.ts";
import { mandateHistory, playMandates } from "../../engine/src/testing/mandate-histories.ts";
import { lifetimeMsOf, RecordedPolicies } from "./history/policies.ts";
import * as t from "./testing/replaying.ts";

vi.setConfig({ testTimeout: 120_000 });

const SEED = 7;
const check = (numRuns, ...parts) => fc.assert(fc.property(...parts), { seed: SEED, numRuns });
const pick = (...values) => fc.constantFrom(...values);
const brief = ({ action, rules }) => `${action} ${rules}`;
const isSave = ({ kind }) => kind === "save" || kind === "delete";
const setsNoLifetime = (move) => move.kind === "delete" || (move.policy && !move.policy.session_ttl_seconds);
const withOnePolicy = (moves) => moves.filter((move, index) => index === 0 || !isSave(move));

function played(player, moves) {
  const driver = new t.Driver();
  Array.from(player(moves, driver));
  return driver;
}

/** After some outputs, an admin dismisses one of the session's findings. */
function* playDismissals(moves, driver) {
  for (const { kind, session } of play(moves, driver)) {
    const turn = driver.history.length;
    const findings = driver.tenant.read("Lineage", `session/${session}`)?.facts.filter(({ tags }) => tags.length > 0);
    if (kind !== "output" || turn % 2 === 0 || !findings?.length) continue;
    const { sequence, tags } = findings[turn % findings.length];
    yield driver.after(t.dismissed(sequence, { session, tags: turn % 3 === 0 ? tags.slice(0, 1) : null }));
  }
}

/** Today's policy changes under the mandates, which keep their own. */
function* playPinned(moves, driver) {
  for (const move of playMandates(moves, driver)) {
    const turn = driver.history.length;
    if (turn % 17 === 0) driver.after(t.run.savedWithReferences({ rules: t.POLICY.rules.slice(turn % 2) }));
    yield move;
  }
}

/** Few names and many pauses, so that lineages often lapse or are renewed at the last moment. */
const use = { agent: pick("bot"), session: pick("s1", "s2"), user: pick("ann"), route: pick("") };
const lifetimes = { session_ttl_seconds: pick(60, 100), principal_window_seconds: pick(60, 100) };
const labels = fc.record({ ...lifetimes, apps: pick(t.POLICY.apps, { ...t.POLICY.apps, crm: { tools: "crm_*" } }) });
const save = fc.record({ kind: pick("save"), policy: labels });
const call = (tool, flowControlOff = false) =>
  fc.record({ kind: pick("call"), ...use, tool: pick(tool), params: pick({}), flowControlOff: pick(flowControlOff) });
const step = fc.oneof(
  { weight: 3, arbitrary: call("crm_get") },
  { weight: 8, arbitrary: call("web_post") },
  { weight: 1, arbitrary: call("crm_get", true) },
  { weight: 2, arbitrary: fc.record({ kind: pick("output"), ...use, tool: pick("calc"), tags: pick(["SSN"]) }) },
  { weight: 10, arbitrary: fc.record({ kind: pick("wait"), seconds: pick(10, 30, 50, 60) }) },
  { weight: 1, arbitrary: fc.record({ kind: pick("clear"), session: use.session }) },
  { weight: 2, arbitrary: save },
);
const expiringHistory = fc.tuple(save, fc.array(step, { minLength: 30, maxLength: 60 })).map((parts) => parts.flat());
const flooded = fc.tuple(history, moves.flood, history).map((parts) => parts.flat());

const KINDS = [
  { name: "calls, outputs and saves", moves: history, player: play, runs: 30, lifetime: 7200 },
  { name: "dismissals", moves: history, player: playDismissals, runs: 25, lifetime: 7200 },
  { name: "lapsing lineages", moves: expiringHistory, player: playDismissals, runs: 60, lifetime: 100 },
  { name: "merged facts", moves: flooded, player: play, runs: 2, lifetime: 7200 },
  { name: "approvals", moves: approvalHistory, player: playApprovals, runs: 20, lifetime: 86_400 },
  { name: "mandates", moves: mandateHistory, player: playMandates, runs: 10, lifetime: 3600 },
  { name: "pinned policies", moves: mandateHistory, player: playPinned, runs: 10, lifetime: 3600 },
];

function expectExact(driver, question) {
  const outcomes = driver.history.map(({ decision }) => decision.outcome.kind);
  const count = (kind) => outcomes.filter((each) => each === kind).length;
  const { calls, changed, rules_changed, unjudged } = t.reportOf(driver, question);
  const degraded = count("DegradedAnswerRecorded");
  expect({ calls, changed, rules_changed, unjudged }).toStrictEqual({
    calls: count("CallJudged") + degraded,
    changed: 0,
    rules_changed: 0,
    unjudged: degraded,
  });
}

test.each(KINDS)("$name: the recorded policies give the record, whole or with a gap", (kind) => {
  const uncertainties = new Set();
  check(kind.runs, kind.moves, fc.nat(20), (moves, length) => {
    const driver = played(kind.player, moves);
    expectExact(driver);
    const [entries, recorded] = [t.entriesOf(driver), new RecordedPolicies()];
    for (const entry of entries) if (entry.kind === "policy") recorded.add(entry);
    const lifetime = moves.some(setsNoLifetime) ? lifetimeMsOf(null) / 1000 : kind.lifetime;
    for (let end = 1; end < entries.length; end += Math.ceil(entries.length / 8)) {
      for (const start of [0, Math.max(0, end - length)]) {
        const calls = [...t.rejudged(t.withGap(entries, start, end, lifetime), null, recorded)];
        const wrong = calls.filter(({ entry, answer }) => brief(answer) !== brief(entry.recorded));
        expect(wrong.map(({ entry }) => `${entry.sequence}, with ${start} to ${end} lost`)).toStrictEqual([]);
        for (const { answer } of calls) uncertainties.add(answer.uncertainty);
      }
    }
  });
  expect([uncertainties.has(null), uncertainties.has("before_history")]).toStrictEqual([true, true]);
});

test.each(KINDS.slice(0, -1))("$name: a candidate equal to the only policy changes nothing", (kind) => {
  check(Math.ceil(kind.runs / 2), kind.moves, (moves) => {
    // The player of approvals saves a policy of its own.
    const driver = played(kind.player, withOnePolicy(moves).slice(kind.player === playApprovals ? 1 : 0));
    expectExact(driver, { policy: JSON.parse(t.entriesOf(driver).find(({ kind }) => kind === "policy").document) });
  });
});

/** Each output is the result of an earlier call that was allowed. Some are overdue, and land later. */
function withResults(moves, hasIds) {
  const driver = new t.Driver();
  const [outputsOf, due] = [new Map(), []];
  for (const move of play(moves, driver)) {
    const { use, verdict } = move.outcome ?? {};
    if (move.kind === "call" && verdict?.allowed) {
      const turn = driver.history.length;
      const scan = { sender: "scanner", number: turn };
      outputsOf.set(turn, turn);
      if (turn % 3 === 0) {
        outputsOf.set(turn + 1, turn);
        driver.after(t.overdue(use.tool, scan, move));
      }
      due.push([turn, t.withId(scan, t.scanned(use.tool, [["SSN"], [], ["custom"], ["PII"]][turn % 4], move))]);
    }
    // With no id, an output can be told from another's only by coming at once.
    while (due.length > (hasIds ? 2 : 0)) {
      const [turn, output] = due.shift();
      outputsOf.set(driver.after(output).history.length, turn);
    }
  }
  return { driver, callOf: (sequence) => outputsOf.get(sequence) };
}

test("a replay gives the answers of an engine that had the candidate all along", () => {
  const KEPT = ["call", "save", "delete", "clear", "wait", "tenantMode", "agent", "removeAgent"];
  const seen = new Set();
  check(80, history, policy, fc.boolean(), (all, fields, hasIds) => {
    const moves = all
      .filter(({ kind }) => KEPT.includes(kind))
      .map((move, index) => ({ ...move, toolCallId: hasIds ? `call ${index}` : "", isAssessed: false }))
      // A call's output is looked for as long as its session lives.
      .map((move) => (hasIds && move.kind === "wait" ? { ...move, seconds: Math.min(move.seconds, 1) } : move));
    const { driver, callOf } = withResults(moves, hasIds);

    const [afresh, stopped, expected] = [new t.Driver(), new Set(), []];
    for (const { input, decision } of t.withAssessments(driver).history) {
      const { body, metadata } = input.event;
      if (body.kind.startsWith("Policy") || stopped.has(callOf(decision.sequence))) continue;
      afresh.nowMs = input.atMs;
      const { verdict } = afresh.outcome({ body, id: metadata.id, key: metadata.keyId });
      if (body.kind === "TenantCreated") afresh.after(t.withId({ sender: "analyst", number: 1 }, t.saved(fields)));
      if (verdict) expected.push(brief(callResultOf(verdict)));
      if (verdict && !verdict.allowed) stopped.add(decision.sequence);
    }

    const answers = [];
    for (const { entry, answer } of t.rejudged(t.entriesOf(driver), t.policyWith(fields))) {
      if (answer) answers.push(brief(answer));
      seen.add(answer ? `${entry.recorded.action} to ${answer.action}` : `dropped${entry.isOverdue ? " overdue" : ""}`);
    }
    expect(answers).toStrictEqual(expected);
  });
  const wanted = ["dropped", "dropped overdue", "allow to block", "allow to require_approval", "block to allow"];
  expect(wanted.filter((each) => !seen.has(each))).toStrictEqual([]);
});
