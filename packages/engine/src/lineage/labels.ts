import { CLASSIFICATIONS, type Classification, type CompiledPolicy, UNSCANNED_TAG } from "@headgate/policy";
import type { Fact, MergedFacts, Source } from "@headgate/schemas";
import { isLabelled, joinCallers, type Lineage } from "./facts.ts";

/** A set of classifications, one bit each, lowest first. */
export type ClassSet = number;

/** The policy whose labels count today, and its version. */
export type Labeller = { readonly active: CompiledPolicy | null; readonly version: number };

/** A fact as rules see it. In the scope `reference` it is a reference in the call, and its tags are its labels. */
export type Reading = {
  readonly fact: Fact;
  readonly scope: Source["scope"];
  readonly apps: readonly string[];
  readonly tags: readonly string[];
  /** From its apps alone: the higher of then and now. */
  readonly label: Classification | null;
  /** Every class that it answers to: what it had when read, what it has today, and what its tags lift it to. */
  readonly classes: ClassSet;
  readonly isUntrusted: boolean;
};

export function classSet(classifications: readonly (Classification | null | undefined)[]): ClassSet {
  let set = 0;
  for (const name of classifications) set |= classBit(name);
  return set;
}

function classBit(name: Classification | null | undefined): ClassSet {
  return name ? 1 << CLASSIFICATIONS.indexOf(name) : 0;
}

export function highest(classes: ClassSet): Classification | null {
  return classes === 0 ? null : (CLASSIFICATIONS[31 - Math.clz32(classes)] ?? null);
}

/** The facts that can match a rule, oldest first. */
export function readingsOf(lineage: Lineage | undefined, scope: Source["scope"], labeller: Labeller): Reading[] {
  if (!lineage) return [];
  const merged = lineage.merged && readMerged(lineage.merged, scope, labeller);
  const readings = merged ? [merged] : [];
  for (const fact of lineage.facts) {
    const reading = readFact(fact, scope, labeller.active);
    if (reading) readings.push(reading);
  }
  return readings;
}

export function readFact(fact: Fact, scope: Source["scope"], policy: CompiledPolicy | null): Reading | null {
  const today = policy?.place(fact.tool, fact.route);
  if (!isLabelled(fact) && !today?.classification && !today?.isUntrusted && !today?.tags.length) return null;
  const labels = classBit(fact.classification) | classBit(today?.classification);
  const apps = union(fact.apps, today?.apps ?? []);
  const tags = withTags(fact.tags, today?.tags);
  const classes = labels | liftedByTags(labels, tags, policy);
  const isUntrusted = fact.isUntrusted || today?.isUntrusted === true;
  return { fact, scope, apps, tags, label: highest(labels), classes, isUntrusted };
}

/** Folds the fact that no longer fits into the summary of those before it. */
export function mergeFact(merged: MergedFacts | null, oldest: Fact, labeller: Labeller): MergedFacts {
  const before = merged && readMerged(merged, "session", labeller);
  const added = readFact(oldest, "session", labeller.active);
  const classes = (before?.classes ?? 0) | (added?.classes ?? 0);
  return {
    count: (merged?.count ?? 0) + 1,
    apps: union(before?.apps ?? [], added?.apps ?? []),
    classifications: CLASSIFICATIONS.filter((name) => classes & classSet([name])),
    tags: union(before?.tags ?? [], added?.tags ?? []).toSorted(),
    isUntrusted: before?.isUntrusted === true || added?.isUntrusted === true,
    // With flow control off that version labelled nothing, and 0 is no policy's version.
    policyVersion: labeller.active ? labeller.version : 0,
    newest: {
      ...oldest,
      tool: "earlier reads",
      route: "",
      evidence: "merged",
      toolCallId: "",
      inputSources: [],
      awaitedMasking: null,
      callers: joinCallers(merged?.newest.callers ?? [], oldest.callers),
    },
  };
}

/** Merged facts have lost their tools. Under a policy that they were not labelled by, they may be from any app. */
function readMerged(merged: MergedFacts, scope: Source["scope"], { active, version }: Labeller): Reading | null {
  const other = version === merged.policyVersion ? undefined : active?.policy;
  const possible = other ? [...Object.values(other.apps), other.unmatched_tools ?? {}] : [];
  const labels = classSet([...merged.classifications, ...possible.map((app) => app.classification)]);
  const isUntrusted = merged.isUntrusted || possible.some((app) => app.untrusted);
  const tags = withTags(merged.tags, other?.unmatched_tools?.tags);
  if (labels === 0 && tags.length === 0 && !isUntrusted) return null;
  const apps = union(merged.apps, Object.keys(other?.apps ?? {}));
  const classes = labels | tagClasses(tags, active);
  return { fact: merged.newest, scope, apps, tags, label: highest(labels), classes, isUntrusted };
}

function liftedByTags(labels: ClassSet, tags: readonly string[], policy: CompiledPolicy | null): ClassSet {
  if (tags.length === 0) return 0;
  const aboveLabel = tagClasses(tags, policy) & (-1 << (32 - Math.clz32(labels)));
  return tags.includes(UNSCANNED_TAG) ? aboveLabel : classSet([highest(aboveLabel)]);
}

function tagClasses(tags: readonly string[], policy: CompiledPolicy | null): ClassSet {
  if (!policy) return 0;
  const known = policy.tagClassifications;
  return classSet(tags.includes(UNSCANNED_TAG) ? [...known.values()] : tags.map((tag) => known.get(tag)));
}

export function union(first: readonly string[], second: readonly string[]): readonly string[] {
  return first === second || second.every((item) => first.includes(item)) ? first : [...new Set([...first, ...second])];
}

export function withTags(tags: readonly string[], more: readonly string[] | undefined): readonly string[] {
  const all = more ? union(tags, more) : tags;
  return all === tags ? tags : all.toSorted();
}

export function sourceOf(
  { fact, scope, apps, tags, isUntrusted }: Reading,
  classification: Classification | null,
): Source {
  const { tool, route, evidence, path, toolCallId, count, sequence, atMs } = fact;
  return {
    tool,
    route,
    apps,
    classification,
    tags,
    isUntrusted,
    evidence,
    path,
    toolCallId,
    scope,
    count,
    sequence,
    atMs,
  };
}
