import type { Revision } from "@headgate/event-store";
import type { Entity } from "@headgate/schemas";

/** The view is not where its writer left it: it was flushed or rolled back, or another decider has written to it. */
export class ViewMoved extends Error {
  /** Null stands for a view that was emptied because a value in it could not be read. */
  constructor(expected: string | null) {
    super(expected === null ? "the state view was damaged" : `the state view is no longer at ${expected}`);
  }
}

/**
 * One partition's entities, as a disposable copy of what the log says. The mark names the point in the log that the
 * copy has reached, and is lost or kept together with it. Calls take effect in the order in which they are made.
 */
export interface StateView {
  mark(): Promise<string | null>;
  /** Empties the view. */
  reset(mark: string): Promise<void>;
  /** Rejects with ViewMoved unless the view is at `mark`. */
  load(mark: string, keys: readonly string[]): Promise<(Entity | undefined)[]>;
  /** All or nothing. Rejects with ViewMoved unless the view is at `from`. */
  apply(from: string, to: string, entities: Iterable<readonly [string, Entity]>): Promise<void>;
  /** Looks at about `count` entities, going on from where it last stopped, and gives those that have expired. */
  findExpired(atMs: number, count: number): Promise<Revision[]>;
  /** Removes each entity that still has that version. */
  drop(revisions: readonly Revision[]): Promise<void>;
}

export interface StateStore {
  view(partition: number): StateView;
  close(): Promise<void>;
}
