import type { Change, Fact, StateOf } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";

export type Lineage = StateOf<"Lineage">;
export type LineageChange = Extract<Change, { kind: "LineageChanged" }>;

export const EMPTY_LINEAGE: Lineage = { kind: "Lineage", facts: [], merged: null };

export function evolveLineage(lineage: Lineage = EMPTY_LINEAGE, change: LineageChange): Lineage {
  if (!change.fact) return lineage;
  const kept: Fact[] = [];
  let newest = change.fact;
  for (const old of lineage.facts) {
    if (repeats(change.fact, old)) newest = withRepeat(newest, old);
    else if (!hasLanded(old, change.landedScan)) kept.push(old);
  }
  if (change.merged) kept.shift();
  kept.push(newest);
  return { kind: "Lineage", facts: kept, merged: change.merged ?? lineage.merged };
}

/** The facts that a new one leaves standing, oldest first. */
export function factsKeptBeside(lineage: Lineage, fact: Fact, landedScan: string | null): Fact[] {
  return lineage.facts.filter((old) => !repeats(fact, old) && !hasLanded(old, landedScan));
}

function hasLanded({ awaitedScan }: Fact, landedScan: string | null): boolean {
  return landedScan !== null && awaitedScan === landedScan;
}

/** A fact counts the reads that it stands in for, so that dismissing one finding leaves its like. */
function withRepeat(fact: Fact, old: Fact): Fact {
  // Written out, so that every fact has one shape: a spread gives another, and slows all that reads facts.
  return {
    tool: fact.tool,
    route: fact.route,
    apps: fact.apps,
    classification: fact.classification,
    tags: fact.tags,
    isUntrusted: fact.isUntrusted,
    awaitedScan: fact.awaitedScan,
    evidence: fact.evidence,
    path: fact.path,
    toolCallId: fact.toolCallId,
    inputSources: fact.inputSources,
    principal: fact.principal === old.principal ? fact.principal : null,
    count: fact.count + old.count,
    firstSequence: Math.min(fact.firstSequence, old.firstSequence),
    sequence: fact.sequence,
    atMs: fact.atMs,
    callers: joinCallers(old.callers, fact.callers),
    lacksFingerprints: fact.lacksFingerprints || old.lacksFingerprints,
  };
}

/** An agent that is dropped for lack of room only loses trust, until its next call. */
export function joinCallers(earlier: readonly string[], later: readonly string[]): readonly string[] {
  if (later.every((agent) => earlier.includes(agent))) return earlier;
  return [...new Set([...earlier, ...later])].slice(-stateLimits.callersPerFactMax);
}

export function isLabelled(fact: Pick<Fact, "classification" | "tags" | "isUntrusted">): boolean {
  return fact.classification !== null || fact.tags.length > 0 || fact.isUntrusted;
}

/** A newer fact stands in for an older one only if it says all that the older one said. */
function repeats(fact: Fact, old: Fact): boolean {
  return (
    fact.tool === old.tool &&
    fact.route === old.route &&
    fact.awaitedScan === old.awaitedScan &&
    ((fact.classification === old.classification && fact.isUntrusted === old.isUntrusted) || !isLabelled(old)) &&
    isSameList(fact.tags, old.tags) &&
    old.apps.every((app) => fact.apps.includes(app))
  );
}

export function isSameList(first: readonly string[], second: readonly string[]): boolean {
  return first === second || (first.length === second.length && first.every((each, index) => each === second[index]));
}
