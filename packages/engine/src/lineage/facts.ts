/** A fact is one remembered read, and a lineage is the list of a session's or a principal's facts. */

import type { CompiledPolicy } from "@headgate/policy";
import type { Change, Fact, Labels, StateOf, ToolUse } from "@headgate/schemas";
import { isEquallySensitive, isLabelled, join, NO_LABELS } from "../labels.ts";
import { stateLimits } from "../limits.ts";

export type Lineage = StateOf<"Lineage">;
export type LineageChange = Extract<Change, { kind: "LineageChanged" }>;

export const EMPTY_LINEAGE: Lineage = { kind: "Lineage", facts: [], merged: null };

/** What a call or an output adds to the labels that the policy gives its tool. */
export type Observation = {
  readonly evidence: Fact["evidence"];
  /** The tags that a scan found, and the labels of the resources and items that were read. */
  readonly labels: Labels;
  readonly inputSources?: readonly string[];
  /** For an output whose scan is late: the id of that scan. */
  readonly awaitedScan?: string | null;
  /** For a call: what is left of `labels` once its output has been masked. */
  readonly labelsIfMasked?: Labels | null | undefined;
  /** For an output: whether it was masked, so that its call's fact can drop those labels. */
  readonly isMasked?: boolean;
};

const NONE: readonly string[] = [];

/** Makes the fact for one read. `caller` is the agent, if the read is an allowed call. */
export function createFact(
  use: Pick<ToolUse, "tool" | "route" | "path" | "toolCallId">,
  { evidence, labels: observed, inputSources, awaitedScan = null }: Observation,
  policy: CompiledPolicy | null,
  { sequence, atMs }: Pick<Fact, "sequence" | "atMs">,
  principal: string | null = null,
  caller: string | null = null,
): Fact {
  const toolPolicy = policy?.forTool(use.tool, use.route);
  // All sessions share the compiled policy's strings, which are in the processor's cache more often than a copy would be.
  const { tool, route } = toolPolicy ?? use;
  const labels = join(toolPolicy ?? NO_LABELS, observed);
  const { apps, classification, tags, isUntrusted } = isLabelled(labels) ? labels : NO_LABELS;
  return {
    tool,
    route,
    apps,
    classification,
    tags,
    isUntrusted,
    awaitedScan,
    evidence,
    path: use.path,
    toolCallId: use.toolCallId,
    inputSources: inputSources?.length ? inputSources : NONE,
    // Only a dismissal needs to know the principal, and only a fact with tags can be dismissed.
    principal: tags.length > 0 ? principal : null,
    count: 1,
    firstSequence: sequence,
    sequence,
    atMs,
    callers: caller === null ? NONE : [caller],
    lacksFingerprints: policy?.testsOrigins ? null : true,
    awaitedMasking: null,
  };
}

/** Applies one change to a lineage. A new fact replaces the older ones that it repeats. */
export function evolveLineage(lineage: Lineage = EMPTY_LINEAGE, change: LineageChange): Lineage {
  if (!change.fact) return lineage;
  const kept: Fact[] = [];
  let newest = change.fact;
  for (const old of withCallMasked(lineage.facts, change.maskedCall)) {
    if (repeats(change.fact, old)) newest = withRepeat(newest, old);
    else if (!hasLanded(old, change.landedScan)) kept.push(old);
  }
  if (change.merged) kept.shift();
  kept.push(newest);
  return { kind: "Lineage", facts: kept, merged: change.merged ?? lineage.merged };
}

/** Whether a fact may stand for an output that was not untrusted when it was read, so that its text was not kept. */
export function hasOutputNotMarkedUntrusted({ isUntrusted, evidence, count }: Fact): boolean {
  return !isUntrusted && (evidence === "observed" || count > 1);
}

/** The facts that remain when a new one is added, oldest first. */
export function factsKeptBeside(
  lineage: Lineage,
  { fact, landedScan, maskedCall }: Pick<LineageChange, "landedScan" | "maskedCall"> & { readonly fact: Fact },
): Fact[] {
  return withCallMasked(lineage.facts, maskedCall).filter((old) => !repeats(fact, old) && !hasLanded(old, landedScan));
}

/** The first of these calls whose masked output the lineage waits for. */
export function awaitedCallIn(lineage: Lineage | undefined, calls: readonly string[]): string | null {
  return (
    calls.find((call) => lineage?.facts.some(({ awaitedMasking }) => awaitedMasking?.calls.includes(call))) ?? null
  );
}

/**
 * Notes that a call's output was masked. A fact drops its maskable labels when the last of its calls is answered. One
 * output answers one call, even where two calls have the same key.
 */
function withCallMasked(facts: readonly Fact[], call: string | null): readonly Fact[] {
  if (call === null) return facts;
  const position = facts.findLastIndex(({ awaitedMasking }) => awaitedMasking?.calls.includes(call));
  const fact = facts[position];
  if (!fact?.awaitedMasking) return facts;
  const { calls, classification, tags } = fact.awaitedMasking;
  const others = calls.toSpliced(calls.indexOf(call), 1);
  return facts.with(
    position,
    others.length > 0
      ? { ...fact, awaitedMasking: { calls: others, classification, tags } }
      : { ...fact, classification, tags, awaitedMasking: null },
  );
}

/** Masking can lift a label only if all the reads that gave it are calls whose outputs are still to come. */
function joinAwaitedMasking({ awaitedMasking: later }: Fact, old: Fact): Fact["awaitedMasking"] {
  if (later === null || !isLabelled(old)) return later;
  const earlier = old.awaitedMasking;
  if (earlier === null || earlier.calls.length >= stateLimits.awaitedCallsMax) return null;
  const { classification, tags } = join({ ...NO_LABELS, ...earlier }, { ...NO_LABELS, ...later });
  return { calls: [...earlier.calls, ...later.calls], classification, tags };
}

function hasLanded({ awaitedScan }: Fact, landedScan: string | null): boolean {
  return landedScan !== null && awaitedScan === landedScan;
}

/** Combines a fact with an older one that it repeats. The count lets one finding be dismissed while the others stay. */
function withRepeat(fact: Fact, old: Fact): Fact {
  // The fields are written out so that every fact has the same hidden class. A spread would slow all that reads facts.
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
    awaitedMasking: joinAwaitedMasking(fact, old),
  };
}

/** Joins two lists of callers. An agent that is dropped at the limit only loses trust, until its next call. */
export function joinCallers(earlier: readonly string[], later: readonly string[]): readonly string[] {
  if (later.every((agent) => earlier.includes(agent))) return earlier;
  return [...new Set([...earlier, ...later])].slice(-stateLimits.callersPerFactMax);
}

/** Whether a newer fact can replace an older one, which it can only if it says all that the older one said. */
function repeats(fact: Fact, old: Fact): boolean {
  return (
    fact.tool === old.tool &&
    fact.route === old.route &&
    fact.awaitedScan === old.awaitedScan &&
    (isLabelled(old) ? isEquallySensitive(fact, old) : fact.tags.length === 0) &&
    old.apps.every((app) => fact.apps.includes(app))
  );
}
