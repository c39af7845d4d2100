/**
 * The state of the live decision feed. Its rows are always one contiguous range of the audit. When more events arrive
 * than can be shown, the range jumps to the newest, and the skipped events can be loaded as older rows.
 */
import { hasStatus } from "../api/errors.ts";
import { type AuditEvent, type AuditReader, isFull, withoutSuperseded } from "./audit-reader.ts";
import { Store } from "./store.ts";

export const PAGE = 100;
const LIVE_ROWS_MAX = 200;
export const ROWS_MAX = 500;
export const BUFFERED_MAX = 1000;

/** A page of events, newest first. `before` is the cursor of the next older page, or null if there is none. */
type Batch = { readonly events: readonly AuditEvent[]; readonly before: string | null };

type FeedState = {
  readonly shown: readonly Batch[] | null;
  readonly buffered: readonly Batch[];
  /** The cursor to follow from. Null means that the feed must restart at the newest events. */
  readonly after: string | null;
  /** There are more new events than those in the buffer. */
  readonly isBehind: boolean;
  /** The feed has stopped following until the user asks for the new events. */
  readonly isSuspended: boolean;
};

const CAUGHT_UP = { buffered: [], isBehind: false, isSuspended: false };

export const countOf = (batches: readonly Batch[]): number =>
  batches.reduce((sum, { events }) => sum + events.length, 0);

/** Takes whole batches from the start for as long as their rows fit. */
function takeRows(batches: readonly Batch[], rowsMax: number): Batch[] {
  let rows = 0;
  return batches.filter(({ events }) => {
    rows += events.length;
    return rows <= rowsMax;
  });
}

function dropSuperseded(batches: readonly Batch[], newer: readonly AuditEvent[]): readonly Batch[] {
  if (!newer.some(({ supersedes }) => supersedes)) return batches;
  return batches.map(({ events, before }) => ({ events: withoutSuperseded(events, newer), before }));
}

export class Feed extends Store<FeedState> {
  readonly #reader: AuditReader;
  readonly #untilSeconds: number;
  #isFrozen = false;
  #hasFailed = false;

  constructor(reader: AuditReader, untilSeconds = Number.POSITIVE_INFINITY) {
    super({ ...CAUGHT_UP, shown: null, after: null });
    this.#reader = reader;
    this.#untilSeconds = untilSeconds;
  }

  /** While the feed is frozen, new events are buffered and no row moves. */
  setFrozen(isFrozen: boolean): void {
    this.#isFrozen = isFrozen;
    if (!isFrozen) this.showNewest();
  }

  showNewest(): void {
    const { shown, buffered, isBehind } = this.getState();
    if (isBehind) this.setState({ after: null, isSuspended: false });
    else if (shown && buffered.length > 0) {
      const newer = buffered.flatMap(({ events }) => events);
      this.setState({ shown: takeRows([...buffered, ...dropSuperseded(shown, newer)], LIVE_ROWS_MAX), buffered: [] });
    }
  }

  async poll(signal?: AbortSignal): Promise<void> {
    const { after } = this.getState();
    if (after === null) return this.#start(signal);
    // After a failure, ask the server not to wait, so that the page learns quickly that it has recovered.
    const timeout = this.#hasFailed ? 0 : undefined;
    this.#hasFailed = true;
    const page = await this.#reader.follow({ after, limit: PAGE, timeout }, signal).catch((error) => {
      if (hasStatus(error, 410)) return null;
      throw error;
    });
    this.#hasFailed = false;
    if (this.getState().after !== after || this.getState().isSuspended) return;
    if (page === null) this.setState({ isBehind: true, isSuspended: true });
    else {
      const events = page.events.filter(({ at }) => at < this.#untilSeconds).reverse();
      const buffered = [
        ...(events.length > 0 ? [{ events, before: after }] : []),
        ...dropSuperseded(this.getState().buffered, events),
      ];
      const isBehind = events.length === page.events.length && isFull(page, PAGE);
      const isSuspended = countOf(buffered) >= BUFFERED_MAX;
      this.setState({ buffered, after: page.next, isBehind: isBehind || isSuspended, isSuspended });
    }
    if (!this.#isFrozen) this.showNewest();
  }

  async #start(signal?: AbortSignal): Promise<void> {
    const { events, next, latest } = await this.#reader.search({ limit: PAGE }, signal);
    this.setState({ ...CAUGHT_UP, shown: [{ events, before: next }], after: latest });
  }

  /**
   * Loads the next older page. Beyond ROWS_MAX the newest rows are dropped, and the feed stops following until the user
   * asks for them again.
   */
  async loadOlder(): Promise<void> {
    const before = this.getState().shown?.at(-1)?.before;
    if (!before) return;
    const { events, next } = await this.#reader.search({ before, limit: PAGE });
    const { shown } = this.getState();
    if (shown?.at(-1)?.before !== before) return;
    const all = [...shown, { events, before: next }];
    const kept = takeRows(all.toReversed(), ROWS_MAX).reverse();
    this.setState({
      shown: kept,
      ...(kept.length < all.length && { buffered: [], isBehind: true, isSuspended: true }),
    });
  }
}
