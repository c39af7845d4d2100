// Compares the engine with an independent model of the policy language, over generated histories.
//
// The model leaves out what has its own tests and does not hang on a history: how addresses, links, shell commands and
// nested JSON are parsed, and what DLP and masking find in a text. It also leaves out approvals, mandates and
// references, which other models cover or which need the gateway, and the bounds on fingerprints and items.

import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { brief, Driver } from "./testing/driver.ts";
import { history, moves, play, someMoves } from "./testing/histories.ts";
import { languageHistory } from "./testing/model/generators.ts";
import { KNOWN_FAULTS } from "./testing/model/known-faults.ts";
import { Model } from "./testing/model/model.ts";
import { playLanguage } from "./testing/model/play.ts";
import { join } from "./testing/model/tool-policy.ts";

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
      if (wasLive) met.push(model.owner("s1") ? "session lasts" : "session ends");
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

const OPERATORS = ["equals", "not_equals", "in", "not_in", "matches", "not_matches", "domain_in", "domain_not_in"];
const CONDITIONS = [...OPERATORS, "missing", "from", "not_from", "links", "hosts", "paths"];

/** The histories must reach each of these with both outcomes. A rule's part counts only where it decides the rule. */
const FEATURES = [
  ...["apps", "classifications", "min_classification", "tags"].map((field) => `source ${field}`),
  ...["a principal", "what the call sends", "unmatched tools"].map((place) => `source only in ${place}`),
  "after untrusted",
  ...CONDITIONS.map((name) => `when ${name}`),
  ...[...CONDITIONS, "tools", "apps", "agents", "exposure"].map((name) => `unless ${name}`),
  "exposure rule",
  "exposure rule with unless",
  "unknown and also external",
  "tool name is a guess",
  ...["prompt", "trusted field", "trusted domain", "untrusted", "uncertain", "forgotten"].map(
    (name) => `origin: ${name}`,
  ),
  "trusted field with when",
  "origins: a field is still trusted",
  "origins: a word is in its call's arguments",
  "origins: the session wrote a word earlier",
  "origins: an output's call was allowed",
  "origins: a scan is late",
  "origins: untrusted text is in a labelled item",
  "origins: text was read before the policy asked",
  "resource to read",
  "resource to send",
  "resource on a result",
  "masked output",
  "rule masked_values",
  "store reads",
  "store sends",
  "store: a write has labels",
  "store: labels are still kept",
  "store: the whole store has labels",
  "store: labels only from other sessions",
  "store: labels only from inside a folder",
  "store: labels only from a folder above",
  "store: a cleared item had labels",
];

/**
 * Plays a history through the engine and the model, and compares each verdict and session. It stops early if the model
 * meets one of the situations in `stopAt`. `counts` gets how often each feature had each outcome.
 */
function compare(history, { counts = {}, stopAt = [] } = {}) {
  let isStopped = false;
  const model = new Model((feature, outcome) => {
    counts[`${feature}: ${outcome}`] = (counts[`${feature}: ${outcome}`] ?? 0) + 1;
    isStopped ||= outcome && stopAt.includes(feature);
    return outcome;
  });
  for (const { move, driver, verdict } of playLanguage(history)) {
    const expected = verdict && model.judge(move);
    if (isStopped) return;
    if (
      verdict &&
      !isDeepStrictEqual(brief(verdict), expected) &&
      !isDeepStrictEqual(brief(verdict), model.judge(move, true))
    )
      expect(brief(verdict)).toStrictEqual(expected);
    model.apply({ ...move, allowed: verdict?.allowed });
    if (isStopped) return;
    if (!move.tool || move.tool.endsWith("_send")) continue;
    const [actual, modelled] = [driver.session(move.session), model.labelled(move.session)].map(join);
    expect([actual.classification, actual.tags]).toStrictEqual([modelled.classification, modelled.tags]);
  }
}

describe("the whole language", () => {
  test("the engine and the model give the same verdicts and labels, and each feature has both outcomes", () => {
    const counts = {};
    const stopAt = Object.keys(KNOWN_FAULTS);
    const agree = fc.property(languageHistory, (moves) => compare(moves, { counts, stopAt }));
    fc.assert(agree, { seed: SEED, numRuns: 110 });

    const outcomes = FEATURES.flatMap((feature) => [`${feature}: true`, `${feature}: false`]);
    const rare = outcomes.filter((outcome) => (counts[outcome] ?? 0) < 5);
    expect(rare, JSON.stringify(counts)).toStrictEqual([]);
  });

  // When one of these fails, its fault is fixed: delete it from KNOWN_FAULTS, and the generated histories will cover it.
  test.each(Object.entries(KNOWN_FAULTS))(
    "the engine is still more lenient than the manual when %s",
    (situation, moves) => {
      const model = new Model();
      const answers = [];
      for (const { move, verdict } of playLanguage(moves)) {
        if (verdict) answers.push({ engine: verdict.action, model: model.judge(move).action });
        model.apply({ ...move, allowed: verdict?.allowed });
      }
      expect(answers.at(-1)).toStrictEqual({ engine: "pass", model: "block" });
      expect(() => compare(moves, { stopAt: [situation] })).not.toThrow();
    },
  );
});
