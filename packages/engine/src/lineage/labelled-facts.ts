/** Reads a lineage under today's policy. A fact keeps the labels that it had when read, and gains today's. */

import {
  CLASSIFICATIONS,
  type Classification,
  type CompiledPolicy,
  indexBy,
  type PolicyInForce,
  UNSCANNED_TAG,
} from "@headgate/policy";
import type { Fact, Labels, MergedFacts, Source } from "@headgate/schemas";
import { isLabelled, isSameLabels, isSameList, join, NO_LABELS } from "../labels.ts";
import type { TenantState } from "../state/entities.ts";
import { joinCallers, type Lineage } from "./facts.ts";
import type { Owners } from "./owners.ts";

/** A set of classifications, with one bit for each, lowest first. */
type ClassSet = number;

/** A fact as rules see it. In the scope `reference` it stands for a reference in the call, whose labels are its tags. */
export type LabelledFact = {
  readonly fact: Fact;
  readonly scope: Source["scope"];
  /** The labels that it had when it was read, joined with those that today's policy gives its tool. */
  readonly labels: Labels;
  /** Every classification that it matches: the one it had, the one it has today, and any that its tags raise it to. */
  readonly classes: ClassSet;
};

/** The labelled facts of a session and its principal, newest first. A read that both have is given as the session's. */
export function readLineage(
  state: TenantState,
  { session, principal }: Owners,
  policy: PolicyInForce,
  isCounted?: (fact: Fact) => boolean,
): LabelledFact[] {
  const factsOf = (owner: string, scope: Source["scope"]): LabelledFact[] => {
    const facts = labelFacts(state.read("Lineage", owner), scope, policy);
    return isCounted ? facts.filter(({ fact }) => isCounted(fact)) : facts;
  };
  const own = session === null ? [] : factsOf(session, "session");
  if (principal === null) return own.reverse();
  const all = own.concat(withoutDuplicates(factsOf(principal, "principal"), own));
  return isAscending(all) ? all.reverse() : all.sort((a, b) => b.fact.sequence - a.fact.sequence);
}

/** Up to this many facts, a linear search costs less than an index. */
const SEARCHED_FACTS_MAX = 16;

/** The principal's facts that the session does not also have. */
function withoutDuplicates(carried: readonly LabelledFact[], own: readonly LabelledFact[]): LabelledFact[] {
  const byTool = own.length > SEARCHED_FACTS_MAX ? indexBy(own, ({ fact }) => [fact.tool]) : null;
  return carried.filter((labelled) => {
    const { evidence, tool } = labelled.fact;
    return evidence === "merged" || !(byTool ? byTool.get(tool) : own)?.some((each) => isSameRead(each, labelled));
  });
}

/** The order must be strict, because reversing would swap ties, and the sort does not. */
function isAscending(facts: readonly LabelledFact[]): boolean {
  return facts.every(({ fact }, index) => index === 0 || (facts[index - 1]?.fact.sequence ?? 0) < fact.sequence);
}

function isSameRead(first: LabelledFact, second: LabelledFact): boolean {
  return (
    first.classes === second.classes &&
    first.fact.tool === second.fact.tool &&
    first.fact.route === second.fact.route &&
    isSameList(first.fact.tags, second.fact.tags) &&
    isSameLabels(first.labels, second.labels)
  );
}

/** The facts of one lineage that can match a rule, oldest first. */
export function labelFacts(
  lineage: Lineage | undefined,
  scope: Source["scope"],
  policy: PolicyInForce,
): LabelledFact[] {
  if (!lineage) return [];
  const merged = lineage.merged && labelMerged(lineage.merged, scope, policy);
  const facts = merged ? [merged] : [];
  for (const fact of lineage.facts) {
    const labelled = labelFact(fact, scope, policy.active);
    if (labelled) facts.push(labelled);
  }
  return facts;
}

/** Null if the fact had no label, and today's policy gives it none. */
export function labelFact(fact: Fact, scope: Source["scope"], policy: CompiledPolicy | null): LabelledFact | null {
  const today = policy?.forTool(fact.tool, fact.route) ?? NO_LABELS;
  if (!isLabelled(fact) && !isLabelled(today)) return null;
  const labels = join(fact, today);
  const classes = classBit(fact.classification) | classBit(today.classification);
  return { fact, scope, labels, classes: classes | raisedByTags(classes, labels.tags, policy) };
}

/** Merged facts have lost their tools. So under a policy that did not label them, they may be from any of its apps. */
function labelMerged(
  merged: MergedFacts,
  scope: Source["scope"],
  { active, version }: PolicyInForce,
): LabelledFact | null {
  const other = version === merged.policyVersion ? undefined : active?.policy;
  const apps = other ? [...Object.values(other.apps), other.unmatched_tools ?? {}] : [];
  const classes = classSet([...merged.classifications, ...apps.map((app) => app.classification)]);
  const possible = {
    classification: null,
    tags: other?.unmatched_tools?.tags?.toSorted() ?? [],
    apps: Object.keys(other?.apps ?? {}),
    isUntrusted: apps.some((app) => app.untrusted),
  };
  const labels = join({ ...merged, classification: highest(classes) }, possible);
  if (!isLabelled(labels)) return null;
  return { fact: merged.newest, scope, labels, classes: classes | tagClasses(labels.tags, active) };
}

/** Folds the fact that no longer fits in a lineage into the summary of those before it. */
export function mergeFact(merged: MergedFacts | null, oldest: Fact, policy: PolicyInForce): MergedFacts {
  const before = merged && labelMerged(merged, "session", policy);
  const added = labelFact(oldest, "session", policy.active);
  const { apps, tags, isUntrusted } = join(before?.labels ?? NO_LABELS, added?.labels ?? NO_LABELS);
  const classes = (before?.classes ?? 0) | (added?.classes ?? 0);
  return {
    count: (merged?.count ?? 0) + 1,
    apps,
    classifications: CLASSIFICATIONS.filter((name) => classes & classBit(name)),
    tags: tags.toSorted(),
    isUntrusted,
    // With flow control off, that version labelled nothing. No policy has the version 0.
    policyVersion: policy.active ? policy.version : 0,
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

/** A fact as a decision shows it. By default its classification is the highest that it matches. */
export function toSource({ fact, scope, labels, classes }: LabelledFact, classification = highest(classes)): Source {
  const { tool, route, evidence, path, toolCallId, count, sequence, atMs } = fact;
  const { apps, tags, isUntrusted } = labels;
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

export function classSet(classifications: readonly (Classification | null | undefined)[]): ClassSet {
  let set = 0;
  for (const name of classifications) set |= classBit(name);
  return set;
}

function classBit(name: Classification | null | undefined): ClassSet {
  return name ? 1 << CLASSIFICATIONS.indexOf(name) : 0;
}

function highest(classes: ClassSet): Classification | null {
  return classes === 0 ? null : (CLASSIFICATIONS[31 - Math.clz32(classes)] ?? null);
}

/** The class that tags raise a fact to, above its own. An unscanned output could turn out to have any of them. */
function raisedByTags(own: ClassSet, tags: readonly string[], policy: CompiledPolicy | null): ClassSet {
  if (tags.length === 0) return 0;
  const above = tagClasses(tags, policy) & (-1 << (32 - Math.clz32(own)));
  return tags.includes(UNSCANNED_TAG) ? above : classBit(highest(above));
}

function tagClasses(tags: readonly string[], policy: CompiledPolicy | null): ClassSet {
  if (!policy) return 0;
  const known = policy.tagClassifications;
  return classSet(tags.includes(UNSCANNED_TAG) ? [...known.values()] : tags.map((tag) => known.get(tag)));
}
