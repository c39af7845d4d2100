/** Compares two answers to one call, and counts the kinds of change. */

import { type Action, type CallResult, letsThrough } from "@headgate/engine/replay";
import type { Change, Counts } from "../report/schema.ts";

export function changeOf(before: Action, after: Action): Change | null {
  if (before === after) return null;
  if (after === "block") return "newly_blocked";
  if (after === "require_approval") return "newly_held";
  if (!letsThrough(before)) return "newly_allowed";
  return after === "warn" ? "newly_warned" : "no_longer_warned";
}

/**
 * Gives the rule that is responsible for a change: the one that gives a stricter answer, or that gave the answer before
 * a looser one.
 */
export function responsibleRule(change: Change | null, before: CallResult, after: CallResult): string | null {
  const isLooser = change === "newly_allowed" || change === "no_longer_warned";
  return (isLooser ? before : after).rules[0] ?? null;
}

export function isSameAnswer(first: CallResult, second: CallResult): boolean {
  return first.action === second.action && isSameSet(first.rules, second.rules);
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
