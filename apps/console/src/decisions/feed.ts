/**
 * The state of the live decision feed. Its rows are always one contiguous range of the audit. When more events arrive
 * than can be shown, the range jumps to the newest, and the skipped events can be loaded as older rows.
 */
import { hasStatus } from "../api/errors.ts";
import { Store } from "./store.ts";
import { type AuditEvent, isFull, type Trail, withoutSuperseded } from "./trail.ts";

export const PAGE = 100;
const LIVE_ROWS_MAX = 200;
export const ROWS_MAX = 500;
export const WAITING_MAX = 1000;

/** A page of events, newest first. `before` is the cursor of the next older page, or null if there is none. */
type Batch = { readonly events: readonly AuditEvent[]; readonly before: string | null };

type FeedState = {
  readonly shown: readonly Batch[] | null;
  readonly waiting: readonly Batch[];
  /** The cursor to follow from. Null means that the feed must restart at the newest events. */
  readonly after: string | null;
  /** There are more new events than those in the buffer. */
  readonly isBehind: boolean;
  /** The feed has stopped following until the user asks for the new events. */
  readonly isParked: boolean;
};

export const countOf = (batches: readonly Batch[]): number =>
  batches.reduce((sum, { events }) => sum + events.length, 0);

/** Takes whole batches from the start for as long as their rows fit. */
function within(batches: readonly Batch[], rowsMax: number): Batch[] {
  let rows = 0;
  return batches.filter(({ events }) => {
    rows += events.length;
    return rows <= rowsMax;
  });
}

function corrected(batches: readonly Batch[], newer: readonly AuditEvent[]): readonly Batch[] {
  if (!newer.some(({ supersedes }) => supersedes)) return batches;
  return batches.map(({ events, before }) => ({ events: withoutSuperseded(events, newer), before }));
}

export class Feed extends Store<FeedState> {
  readonly #trail: Trail;
  readonly #untilSeconds: number;
  #isHeld = false;
  #hasFailed = false;

  constructor(trail: Trail, untilSeconds = Number.POSITIVE_INFINITY) {
    super({ shown: null, waiting: [], after: null, isBehind: false, isParked: false });
    this.#trail = trail;
    this.#untilSeconds = untilSeconds;
  }

  /** While the feed is frozen, new events are buffered and no row moves. */
  hold(isHeld: boolean): void {
    this.#isHeld = isHeld;
    if (!isHeld) this.showNewest();
  }

  showNewest(): void {
    const { shown, waiting, isBehind } = this.read();
    if (isBehind) this.change({ after: null, isParked: false });
    else if (shown && waiting.length > 0) {
      const newer = waiting.flatMap(({ events }) => events);
      this.change({ shown: within([...waiting, ...corrected(shown, newer)], LIVE_ROWS_MAX), waiting: [] });
    }
  }

  async round(signal?: AbortSignal): Promise<void> {
    const { after } = this.read();
    if (after === null) return this.#start(signal);
    // After a failure, ask the server not to wait, so that the page learns quickly that it has recovered.
    const timeout = this.#hasFailed ? 0 : undefined;
    this.#hasFailed = true;
    const page = await this.#trail.follow({ after, limit: PAGE, timeout }, signal).catch((error) => {
      if (hasStatus(error, 410)) return null;
      throw error;
    });
    this.#hasFailed = false;
    if (this.read().after !== after || this.read().isParked) return;
    if (page === null) this.change({ isBehind: true, isParked: true });
    else {
      const events = page.events.filter(({ at }) => at < this.#untilSeconds).reverse();
      const waiting = [
        ...(events.length > 0 ? [{ events, before: after }] : []),
        ...corrected(this.read().waiting, events),
      ];
      const isBehind = events.length === page.events.length && isFull(page, PAGE);
      const isParked = countOf(waiting) >= WAITING_MAX;
      this.change({ waiting, after: page.next, isBehind: isBehind || isParked, isParked });
    }
    if (!this.#isHeld) this.showNewest();
  }

  async #start(signal?: AbortSignal): Promise<void> {
    const { events, next, latest } = await this.#trail.search({ limit: PAGE }, signal);
    this.change({ shown: [{ events, before: next }], waiting: [], after: latest, isBehind: false, isParked: false });
  }

  /**
   * Loads the next older page. Beyond ROWS_MAX the newest rows are dropped, and the feed stops following until the user
   * asks for them again.
   */
  async loadOlder(): Promise<void> {
    const before = this.read().shown?.at(-1)?.before;
    if (!before) return;
    const { events, next } = await this.#trail.search({ before, limit: PAGE });
    const { shown } = this.read();
    if (shown?.at(-1)?.before !== before) return;
    const all = [...shown, { events, before: next }];
    const kept = within(all.toReversed(), ROWS_MAX).reverse();
    this.change({ shown: kept, ...(kept.length < all.length && { waiting: [], isBehind: true, isParked: true }) });
  }
}
