import { type Answer, type Judged, letsThrough } from "@headgate/engine";
import { replayLimits } from "../limits.ts";
import type { Change, Counts } from "../report/schema.ts";

export function changeOf(before: Answer, after: Answer): Change | null {
  if (before === after) return null;
  if (after === "block") return "newly_blocked";
  if (after === "require_approval") return "newly_held";
  if (!letsThrough(before)) return "newly_allowed";
  return after === "warn" ? "newly_warned" : "no_longer_warned";
}

/** A stricter answer is put down to the rule that gives it, and a looser one to the rule that gave it before. */
export function causeOf(change: Change | null, before: Judged, after: Judged): string | null {
  const isLooser = change === "newly_allowed" || change === "no_longer_warned";
  return (isLooser ? before : after).rules[0] ?? null;
}

export function isSameSet(first: readonly string[], second: readonly string[]): boolean {
  return (
    first.length === second.length && first.every((each, index) => each === second[index] || second.includes(each))
  );
}

export function noCounts(): Counts {
  return {
    calls: 0,
    changed: 0,
    newly_blocked: 0,
    newly_held: 0,
    newly_allowed: 0,
    newly_warned: 0,
    no_longer_warned: 0,
  };
}

export function countChange(counts: Counts, change: Change): void {
  counts.changed += 1;
  counts[change] += 1;
}

export function countCall(counts: Counts | undefined, change: Change | null): void {
  if (!counts) return;
  counts.calls += 1;
  if (change !== null) countChange(counts, change);
}

/** Rows by name. Agents choose tools' names, so there is a bound. */
export class Rows<Row extends Counts> {
  /** How often a name found no room. */
  leftOut = 0;
  readonly #rows = new Map<string | null, Row>();

  get(name: string | null): Row | undefined {
    return this.#rows.get(name);
  }

  add(name: string | null, row: Row): Row | undefined {
    if (this.#rows.size < replayLimits.namesMax) return this.#rows.set(name, row).get(name);
    this.leftOut += 1;
    return undefined;
  }

  /** Copies, the most changed first. */
  sorted(): Row[] {
    return structuredClone([...this.#rows.values()]).sort((a, b) => b.changed - a.changed || b.calls - a.calls);
  }
}
