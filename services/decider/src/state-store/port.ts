/** The interface of the state store, which Redis and memory both implement. */

import type { Revision } from "@headgate/event-store";
import type { Entity } from "@headgate/schemas";

/**
 * Thrown when the store is not as its writer left it: it was flushed or rolled back, or another decider wrote to it.
 */
export class StateConflict extends Error {
  /** `expected` is null if the store was emptied because a value in it could not be read. */
  constructor(expected: string | null) {
    super(expected === null ? "the state store was damaged" : `the state store is no longer at ${expected}`);
  }
}

/**
 * One partition's entities, as a disposable copy of what the log says. The mark names the point in the log that the
 * copy has reached, and is lost or kept together with it. Calls take effect in the order in which they are made.
 */
export interface PartitionState {
  mark(): Promise<string | null>;
  /** Removes every entity, and sets the mark. */
  reset(mark: string): Promise<void>;
  /** Rejects with StateConflict unless the store is at `mark`. */
  load(mark: string, keys: readonly string[]): Promise<(Entity | undefined)[]>;
  /** Writes all the entities and the new mark, or nothing. Rejects with StateConflict unless the mark is `from`. */
  apply(from: string, to: string, entities: Iterable<readonly [string, Entity]>): Promise<void>;
  /** Looks at about `count` entities, going on from where it last stopped, and gives those that have expired. */
  findExpired(atMs: number, count: number): Promise<Revision[]>;
  /** Removes each entity that still has that version. */
  drop(revisions: readonly Revision[]): Promise<void>;
}

/** The state of all partitions. */
export interface StateStore {
  partition(partition: number): PartitionState;
  close(): Promise<void>;
}
