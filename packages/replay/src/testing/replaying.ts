import { validatePolicy } from "@headgate/policy";
import { fingerprint, openArguments } from "../../../engine/src/testing/driver.ts";
import { POLICY } from "../../../engine/src/testing/steps.ts";
import {
  entryOf,
  itemLifetimeMsOf,
  Replay,
  Simulation,
  TraceReader,
  TraceWriter,
  traceLine,
  UnreadableArguments,
} from "../index.ts";

export * from "../../../engine/src/testing/driver.ts";
export * as run from "../../../engine/src/testing/mandate-steps.ts";
export * from "../../../engine/src/testing/steps.ts";

/** POLICY with these top-level fields replaced. */
export function policyWith(fields = {}) {
  const result = validatePolicy({ ...POLICY, ...fields });
  if (!result.valid) throw new Error(result.errors.join("\n"));
  return result.policy;
}

const openInClear = (sealed) => openArguments("acme", sealed);

/** What a driver has decided, with each policy where it was saved. */
export function entriesOf({ history }, open = openInClear) {
  return history.flatMap(({ input, decision }) => {
    const saved = decision.changes.map(({ change }) => change.state).find((state) => state?.kind === "PolicyVersion");
    if (saved) return [{ kind: "policy", version: saved.version, document: saved.document }];
    return entryOf(decision, input.event, { open, fingerprint: (scope) => fingerprint("acme", scope) }) ?? [];
  });
}

/** A gap takes the place of the events from `start` up to `end`. */
export function withGap(entries, start, end, lifetimeSeconds = 3600) {
  const lost = entries.slice(start, end);
  const atMs = lost.findLast((entry) => "atMs" in entry)?.atMs;
  if (atMs === undefined) return entries;
  const documents = entries.filter(({ kind }) => kind === "policy").map(({ document }) => JSON.parse(document));
  const itemLifetimeMs = Math.max(0, ...documents.map(itemLifetimeMsOf));
  const gap = { kind: "gap", atMs, lifetimeMs: lifetimeSeconds * 1000, itemLifetimeMs };
  return entries.toSpliced(start, end - start, ...lost.filter(({ kind }) => kind === "policy"), gap);
}

/** A driver's history as if fronts had sent this assessment with each call, by default none. */
export function withAssessments({ history }, assessment = null) {
  const changed = (body) => (body.call ? { ...body, call: { ...body.call, assessment } } : body);
  return {
    history: history.map(({ input, decision }) => ({
      input: { ...input, event: { ...input.event, body: changed(input.event.body) } },
      decision,
    })),
  };
}

export const withDestroyedKeys = (driver) =>
  entriesOf(driver, () => {
    throw new UnreadableArguments();
  });

/** The lines of an export, as they are read back. */
export function exportOf(entries, hasNames = true) {
  const writer = new TraceWriter({ hasTerms: false, hasNames });
  return entries.map((entry) => JSON.parse(JSON.stringify(writer.lineOf(entry))));
}

export function entriesIn(lines) {
  const reader = new TraceReader();
  return lines.flatMap((line) => reader.entriesOf(traceLine.parse(line)));
}

/** Each call with its answer. `recorded` is shared, as compiling a policy costs more than a short replay. */
export function* rejudged(entries, candidate, recorded) {
  const simulation = new Simulation(candidate, false, recorded);
  for (const entry of entries) {
    if (entry.kind === "gap") simulation.noteGap(entry);
    else if (entry.kind === "call") {
      const answer = simulation.judge(entry);
      simulation.recordCall(entry, answer);
      yield { entry, answer };
    } else if (entry.kind !== "policy" && simulation.record(entry) === "dropped") yield { entry, answer: null };
  }
}

export function replayOf(entries, options = {}) {
  const filters = { sinceMs: null, untilMs: null, agent: null, session: null, afterSequence: 0 };
  const replay = new Replay({ policy: null, baseline: null, isEnforced: false, ...filters, ...options });
  for (const entry of entries) replay.apply(entry);
  return replay;
}

/** Of a driver's history, or of entries. */
export const reportOf = (past, options) => replayOf(Array.isArray(past) ? past : entriesOf(past), options).report();

/** The counts of `unknowns` that are above 0, by code. */
export const unknownsIn = ({ unknowns }) =>
  Object.fromEntries(unknowns.filter(({ count }) => count > 0).map(({ code, count }) => [code, count]));

/** Each sampled call in brief. */
export const changesIn = ({ samples }) =>
  samples.flatMap(({ session, calls }) => calls.map(({ tool, change }) => `${session} ${tool} ${change}`));
