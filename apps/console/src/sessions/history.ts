/** Loads a session's events and records, and keeps them up to date. */

import { hasStatus } from "../api/errors.ts";
import { type AuditEvent, type AuditReader, isFull, withoutSuperseded } from "../decisions/audit-reader.ts";
import { Store } from "../decisions/store.ts";
import { type Entry, type EventPattern, type SessionRecord, toEntry } from "./entries.ts";

export const ENTRIES_MAX = 50_000;
const FIRST_PAGE = 200;
const PAGE = 1000;

type HistoryState = {
  /** The entries, newest first. This is null until the first page has loaded. */
  readonly entries: readonly Entry[] | null;
  readonly records: readonly SessionRecord[];
  /** The cursor of the older events that have not been loaded yet. */
  readonly before: string | null;
  /** Older events were left out because of the limit on entries. */
  readonly isTruncated: boolean;
};

type ReadRecords = (signal?: AbortSignal) => Promise<readonly SessionRecord[]>;

/**
 * What a session did, and the reads that it has now. Records are loaded after events, because a new read would
 * otherwise seem to have expired.
 */
export class History extends Store<HistoryState> {
  readonly #reader: AuditReader;
  readonly #readRecords: ReadRecords;
  readonly #entriesMax: number;
  #known = new Map<string, EventPattern>();
  #after: string | null = null;
  #hasFailed = false;

  constructor(reader: AuditReader, readRecords: ReadRecords, entriesMax = ENTRIES_MAX) {
    super({ entries: null, records: [], before: null, isTruncated: false });
    this.#reader = reader;
    this.#readRecords = readRecords;
    this.#entriesMax = entriesMax;
  }

  async poll(signal?: AbortSignal): Promise<void> {
    try {
      await (this.#after === null ? this.#start(signal) : this.#follow(this.#after, signal));
      this.#hasFailed = false;
    } catch (error) {
      this.#hasFailed = true;
      if (!hasStatus(error, 410)) throw error;
      this.#after = null;
    }
  }

  async loadOlder(signal?: AbortSignal): Promise<void> {
    for (let { before } = this.getState(); before !== null; { before } = this.getState()) {
      const { events, next } = await this.#reader.search({ before, limit: PAGE }, signal);
      const now = this.getState();
      if (now.before === before) this.#keep([...(now.entries ?? []), ...this.#entriesOf(events)], { before: next });
    }
  }

  async #start(signal?: AbortSignal): Promise<void> {
    const { events, next, latest } = await this.#reader.search({ limit: FIRST_PAGE }, signal);
    const records = await this.#readRecords(signal);
    this.#after = latest;
    this.#keep(this.#entriesOf(events), { records, before: next, isTruncated: false });
  }

  /**
   * Waits for new events. It reloads the records even if none came, because no event says that a record has expired.
   */
  async #follow(after: string, signal?: AbortSignal): Promise<void> {
    const page = await this.#reader.follow({ after, limit: PAGE, timeout: this.#hasFailed ? 0 : undefined }, signal);
    const records = await this.#readRecords(signal);
    signal?.throwIfAborted();
    this.#after = page.next;
    const entries = withoutSuperseded(this.getState().entries ?? [], page.events);
    this.#keep(page.events.length > 0 ? [...this.#entriesOf(page.events).reverse(), ...entries] : entries, { records });
    if (isFull(page, PAGE)) return this.#follow(page.next, signal);
  }

  #entriesOf(events: readonly AuditEvent[]): Entry[] {
    return events.map((event) => toEntry(event, this.#known));
  }

  #keep(all: readonly Entry[], changes: Partial<HistoryState>): void {
    const isOver = all.length > this.#entriesMax;
    const entries = isOver ? all.slice(0, this.#entriesMax) : all;
    if (this.#known.size > this.#entriesMax)
      this.#known = new Map(entries.map(({ pattern }) => [pattern.key, pattern]));
    this.setState({ ...changes, entries, ...(isOver && { before: null, isTruncated: true }) });
  }
}
