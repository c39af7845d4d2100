import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { brief, Driver } from "./testing/driver.ts";
import { history, moves, play, someMoves } from "./testing/histories.ts";
import { Model } from "./testing/model.ts";

// Each test takes a few seconds, and several times that on a busy machine.
vi.setConfig({ testTimeout: 120_000 });

const SEED = 20_240;
const CLASSES = [null, "public", "internal", "confidential", "restricted"];

/** The model keeps every repeat of a read. So each read counts once, where it was last made, at its highest label. */
function distinct(facts) {
  const reads = new Map();
  for (const { tool, route, tags, classification } of facts) {
    const read = `${tool} ${route} [${tags}]`;
    const rank = Math.max(reads.get(read) ?? 0, CLASSES.indexOf(classification));
    reads.delete(read);
    reads.set(read, rank);
  }
  return [...reads].map(([read, rank]) => `${read} ${CLASSES[rank]}`);
}

/** What a move met with, to show that the histories are not idle. */
function situations({ kind, outcome, id }, model) {
  if (model.seen.includes(id)) return ["repeat"];
  if (kind === "output" && id.sender.startsWith("recorder")) return ["late scan"];
  if (kind !== "call") return [kind];
  const { action, denial, flow } = outcome.verdict;
  const sources = flow?.violations.flatMap((violation) => violation.sources) ?? [];
  const met = {
    [action]: true,
    "agent refused": denial,
    "policy monitors": flow?.effect === "log",
    "fails closed": flow?.unevaluatedBecause && flow.effect === "block",
    "fails open": flow?.unevaluatedBecause && flow.effect === "pass",
    "no source": flow?.action === "allow" && !flow.unevaluatedBecause,
    "several rules": flow?.violations.length > 1,
    "principal alone": sources.length > 0 && sources.every(({ scope }) => scope === "principal"),
    "unscanned alone": sources.length > 0 && sources.every(({ tags }) => tags.includes("unscanned")),
  };
  return Object.keys(met).filter((name) => met[name]);
}

/** The longest lifetime becomes the default one, and the two longest pauses end just before it and at it. */
function withDefaultLifetime(move) {
  if (move.policy?.session_ttl_seconds === 7200)
    return { ...move, policy: { ...move.policy, session_ttl_seconds: undefined } };
  return move.kind === "wait" && move.seconds >= 3600 ? { ...move, seconds: 30 * 86_400 - 7200 + move.seconds } : move;
}

test("the engine and the model give the same verdicts and the same sessions", () => {
  const counts = {};
  const agree = fc.property(history, (moves) => {
    const [driver, model] = [new Driver(), new Model()];
    for (const move of play(moves.map(withDefaultLifetime), driver)) {
      const wasLive = move.kind === "wait" && model.labelled("s1").length > 0;
      const met = situations(move, model);
      if (model.seen.includes(move.id)) expect(move.outcome).toBeNull();
      else if (move.kind !== "call") model.apply(move);
      else {
        const verdict = model.judge(move);
        expect(brief(move.outcome.verdict)).toStrictEqual(verdict);
        model.apply({ ...move, allowed: verdict.allowed });
      }
      if (wasLive) met.push(model.holder("s1") ? "session lasts" : "session ends");
      for (const name of met) counts[name] = (counts[name] ?? 0) + 1;
      const sessions = move.session && move.kind !== "clear" ? [move.session] : ["s1", "s2"];
      const view = (facts) => sessions.map((session) => distinct(facts(session)).join("\n"));
      expect(view((session) => driver.session(session))).toStrictEqual(view((session) => model.labelled(session)));
    }
  });
  fc.assert(agree, { seed: SEED, numRuns: 300 });

  const actions = ["pass", "warn", "pending_confirmation", "block", "monitor"];
  const reasons = ["agent refused", "policy monitors", "fails closed", "fails open", "no source", "several rules"];
  const sources = ["principal alone", "unscanned alone", "late scan", "degraded", "repeat"];
  const changes = ["save", "delete", "clear", "session lasts", "session ends"];
  const rare = [...actions, ...reasons, ...sources, ...changes].filter((name) => (counts[name] ?? 0) < 30);
  expect(rare, JSON.stringify(counts)).toStrictEqual([]);
});

test("past the bound on facts, the engine is never more lenient than the unbounded model", () => {
  let owedToMerged = 0;
  const calls = fc.array(moves.call, { minLength: 12, maxLength: 12 });
  const crowded = fc.tuple(moves.save, someMoves(15), moves.flood, calls, someMoves(10), calls);
  const strictness = ({ action }) => ["pass", "warn", "monitor", "pending_confirmation", "block"].indexOf(action);
  const isNoLaxer = fc.property(crowded, (parts) => {
    const model = new Model();
    for (const move of play(parts.flat())) {
      if (model.seen.includes(move.id)) continue;
      const verdict = move.outcome?.verdict;
      if (verdict && !move.flowControlOff) {
        const exact = model.judge(move);
        expect(brief(verdict).rules).toEqual(expect.arrayContaining(exact.rules));
        expect(strictness(verdict)).toBeGreaterThanOrEqual(strictness(exact));
        const due = verdict.flow?.violations.filter(({ ruleId }) => exact.rules.includes(ruleId)) ?? [];
        owedToMerged += due.filter(({ sources }) => sources.every(({ evidence }) => evidence === "merged")).length;
      }
      // The model reads only what the engine let through.
      model.apply(verdict ? { ...move, allowed: verdict.allowed } : move);
    }
  });
  fc.assert(isNoLaxer, { seed: SEED, numRuns: 40 });
  expect(owedToMerged).toBeGreaterThanOrEqual(20);
});
