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

/** A mark holds the hash as well as the offset, so that a view of some other log is never taken for this one's. */
export function markOf({ offset, bytes }: Pick<Committed, "offset" | "bytes">): string {
  return `${offset}:${hashDecision(bytes).toString("base64url")}`;
}

export function offsetOfMark(mark: string): number | null {
  const offset = /^(\d+):/.exec(mark)?.[1];
  return offset === undefined ? null : Number(offset);
}
