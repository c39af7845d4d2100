/** A partition's position in the log, and the mark by which the state store remembers it. */

import type { Moment } from "@headgate/clock";
import { type Committed, hashDecision } from "@headgate/event-store";

/** How far a partition has been decided. */
export type Position = {
  /** The offset at which the next decision must land. */
  readonly offset: number;
  readonly nextInputOffset: number;
  /** The latest decision's time. */
  readonly moment: Moment;
};

/**
 * The mark of a decision: its offset and its hash. With the hash, the state of another log is never taken for this
 * one's.
 */
export function markOf({ offset, bytes }: Pick<Committed, "offset" | "bytes">): string {
  return `${offset}:${hashDecision(bytes).toString("base64url")}`;
}

/** The offset in a mark, or null if the mark names no decision, as during a restore. */
export function offsetOfMark(mark: string): number | null {
  const offset = /^(\d+):/.exec(mark)?.[1];
  return offset === undefined ? null : Number(offset);
}
