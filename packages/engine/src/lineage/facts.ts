import type { Change, Fact, StateOf } from "@headgate/schemas";

export type Lineage = StateOf<"Lineage">;
export type LineageChange = Extract<Change, { kind: "LineageChanged" }>;

export const EMPTY_LINEAGE: Lineage = { kind: "Lineage", facts: [], merged: null };

export function evolveLineage(lineage: Lineage = EMPTY_LINEAGE, change: LineageChange): Lineage {
  if (!change.fact) return lineage;
  const kept = factsKeptBeside(lineage, change.fact, change.landedScan);
  if (change.merged) kept.shift();
  kept.push(lineage.facts.reduce(withRepeat, change.fact));
  return { kind: "Lineage", facts: kept, merged: change.merged ?? lineage.merged };
}

/** The facts that a new one leaves standing, oldest first. */
export function factsKeptBeside(lineage: Lineage, fact: Fact, landedScan: string | null): Fact[] {
  return lineage.facts.filter((old) => !repeats(fact, old) && (landedScan === null || old.awaitedScan !== landedScan));
}

/** A fact counts the reads that it stands in for, so that dismissing one finding leaves its like. */
function withRepeat(fact: Fact, old: Fact): Fact {
  if (!repeats(fact, old)) return fact;
  return {
    ...fact,
    principal: fact.principal === old.principal ? fact.principal : null,
    count: fact.count + old.count,
    firstSequence: Math.min(fact.firstSequence, old.firstSequence),
  };
}

export function isLabelled(fact: Pick<Fact, "classification" | "tags">): boolean {
  return fact.classification !== null || fact.tags.length > 0;
}

/** A newer fact stands in for an older one only if it says all that the older one said. */
function repeats(fact: Fact, old: Fact): boolean {
  return (
    fact.tool === old.tool &&
    fact.route === old.route &&
    fact.awaitedScan === old.awaitedScan &&
    (fact.classification === old.classification || !isLabelled(old)) &&
    fact.tags.length === old.tags.length &&
    fact.tags.every((tag, index) => tag === old.tags[index]) &&
    old.apps.every((app) => fact.apps.includes(app))
  );
}
