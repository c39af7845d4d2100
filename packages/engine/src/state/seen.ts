/** Remembers which events have been decided, so that one that is delivered again is dropped. */

import type { EventId, StateOf } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import type { Draft } from "./draft.ts";
import type { TenantState } from "./entities.ts";

type Ranges = StateOf<"Sender">["seen"];

export function wasSeen(state: TenantState, { sender, number }: EventId): boolean {
  const seen = state.read("Sender", sender)?.seen ?? [];
  return number <= (seen[rangesUpTo(seen, number) - 1]?.last ?? Number.NEGATIVE_INFINITY);
}

/** How many ranges start at or before the number. Nearly always that is all of them. */
function rangesUpTo(seen: Ranges, number: number): number {
  let count = seen.length;
  while (count > 0 && (seen[count - 1]?.first ?? number) > number) count--;
  return count;
}

export function markSeen(draft: Draft, { sender, number }: EventId): void {
  draft.change("Sender", sender, { kind: "EventSeen", number }, draft.atMs + stateLimits.senderKeptMs);
}

/**
 * Adds an event's number to its sender's ranges. A sender numbers its events in order, so all that it ever sent fits in
 * one range, plus one for each gap that a lost send left. Past the limit the oldest gap is closed: an event that late
 * is dropped, and none is decided twice.
 */
export function withNumber(seen: Ranges, number: number): Ranges {
  const [only] = seen;
  if (seen.length === 1 && only?.last === number - 1) return [{ first: only.first, last: number }];
  const after = rangesUpTo(seen, number);
  const [below, above] = [seen[after - 1], seen[after]];
  if (below && number <= below.last) return seen;
  const joinsBelow = below?.last === number - 1;
  const joinsAbove = above?.first === number + 1;
  const joined = { first: joinsBelow ? below.first : number, last: joinsAbove ? above.last : number };
  const ranges = seen.toSpliced(after - Number(joinsBelow), Number(joinsBelow) + Number(joinsAbove), joined);
  const [oldest, second] = ranges;
  if (!oldest || !second || ranges.length <= stateLimits.senderGapsMax + 1) return ranges;
  return ranges.toSpliced(0, 2, { first: oldest.first, last: second.last });
}
