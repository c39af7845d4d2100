/** Writes and searches the audit index's file. It keeps the chunks, the inverted index and the roll-ups in step. */

import { type AuditEvent, timeMsOf } from "@headgate/audit";
import type { AuditFilter } from "@headgate/schemas";
import type { Database, Statement } from "better-sqlite3";
import type { FeedEntry } from "../feed/feed.ts";
import { type Chunk, Chunks, type Line, type Position, parseLine } from "./chunks.ts";
import { openDatabase, UnusableIndex } from "./database.ts";
import { Rollups } from "./rollups.ts";
import { matches, termsOf, termsQueryOf } from "./terms.ts";

const FORGOTTEN_CHUNKS_MAX = 8;

/** The last decision that was indexed, and the number that the next event will get. */
export type LastIndexed = { readonly offset: number; readonly hash: Buffer; readonly nextNumber: number };

/** A search of one tenant's events, which includes `from` and excludes `until`. */
export type Search = {
  readonly tenant: string;
  readonly filter: AuditFilter;
  readonly from: Position;
  readonly until: Position;
  readonly order: "ASC" | "DESC";
};

type Added = Pick<FeedEntry, "offset" | "hash" | "events" | "supersedes">;

/** An event that a search found. */
export type Hit = Line & { readonly event: AuditEvent };

/** A JavaScript number is bound as a float, and FTS5 seeks only to a bound that is an integer. */
const INTEGER = "CAST(? AS INTEGER)";

/** The SQL that finds the numbers of the events with all the given terms. */
export function searchSql(order: Search["order"]): string {
  return `SELECT rowid FROM postings(?) WHERE rowid >= ${INTEGER} AND rowid < ${INTEGER} ORDER BY rowid ${order}`;
}

/** One partition's audit events in a file. The log is the source of truth, and the file can be rebuilt from it. */
export class AuditStore {
  readonly rollups: Rollups;
  readonly #database: Database;
  readonly #chunks: Chunks;
  readonly #lastIndexed: Statement<[], LastIndexed>;
  readonly #setLastIndexed: Statement<[offset: number, hash: Buffer, nextNumber: number]>;
  readonly #index: Statement<[number: number, terms: string]>;
  readonly #unindex: Statement<[number: number, terms: string]>;
  readonly #search: Readonly<Record<Search["order"], Statement<[terms: string, from: number, until: number], number>>>;

  constructor(file: string) {
    const database = openDatabase(file);
    this.#database = database;
    try {
      const search = (order: Search["order"]) =>
        database.prepare<[string, number, number], number>(searchSql(order)).pluck();
      this.#chunks = new Chunks(database);
      this.rollups = new Rollups(database);
      this.#lastIndexed = database.prepare("SELECT offset, hash, next_number AS nextNumber FROM mark");
      this.#setLastIndexed = database.prepare("INSERT OR REPLACE INTO mark VALUES (1, ?, ?, ?)");
      this.#index = database.prepare(`INSERT INTO postings (rowid, terms) VALUES (${INTEGER}, ?)`);
      this.#unindex = database.prepare(
        `INSERT INTO postings (postings, rowid, terms) VALUES ('delete', ${INTEGER}, ?)`,
      );
      this.#search = { ASC: search("ASC"), DESC: search("DESC") };
    } catch (error) {
      database.close();
      throw error;
    }
  }

  get lastIndexed(): LastIndexed | undefined {
    return this.#lastIndexed.get();
  }

  /**
   * Adds entries in one transaction. A superseded verdict is erased right after the answer that replaces it has been
   * added, so that the roll-ups are the same however the entries are batched.
   */
  add(entries: readonly Added[]): void {
    this.#database.transaction(() => {
      let from = 0;
      for (const [index, { supersedes }] of entries.entries()) {
        if (!supersedes) continue;
        this.#append(entries.slice(from, index + 1));
        this.#eraseVerdict(supersedes.offset);
        from = index + 1;
      }
      this.#append(entries.slice(from));
    })();
  }

  #append(entries: readonly Added[]): void {
    const last = entries.at(-1);
    if (!last) return;
    const first = this.lastIndexed?.nextNumber ?? 1;
    const lines: Line[] = [];
    for (const { offset, events } of entries) {
      events.forEach((event, index) => {
        this.#index.run(first + lines.length, termsOf(event));
        lines.push({ offset, index, atMs: timeMsOf(event), json: JSON.stringify(event) });
      });
    }
    this.#chunks.append(first, lines);
    const added = entries.flatMap(({ events }) => events);
    this.rollups.count(added, "add");
    this.#setLastIndexed.run(last.offset, last.hash, first + lines.length);
  }

  /** Erases only the verdict's own event. A request that it opened, or an approval that it spent, still happened. */
  #eraseVerdict(offset: number): void {
    const erased = this.#chunks.erase({ offset, index: 0 });
    if (!erased) return;
    const event: AuditEvent = JSON.parse(erased.json);
    this.#unindex.run(erased.number, termsOf(event));
    this.rollups.count([event], "remove");
  }

  /** Deletes some of the events before an offset, in one short transaction. Returns whether more may be left. */
  forget(offset: number): boolean {
    return this.#database.transaction(() => {
      const until = this.#chunks.numberAt({ offset, index: 0 }) ?? Number.POSITIVE_INFINITY;
      const forgotten: AuditEvent[] = [];
      let step = 0;
      for (; step < FORGOTTEN_CHUNKS_MAX; step++) {
        const chunk = this.#chunks.from(0);
        if (!chunk || chunk.first >= until) break;
        const count = Math.min(chunk.lines.length, until - chunk.first);
        for (let number = chunk.first; number < chunk.first + count; number++) {
          const { json } = parseLine(chunk, number);
          if (json === "") continue;
          const event: AuditEvent = JSON.parse(json);
          this.#unindex.run(number, termsOf(event));
          forgotten.push(event);
        }
        this.#chunks.trim(chunk, count);
      }
      this.rollups.count(forgotten, "remove");
      return step === FORGOTTEN_CHUNKS_MAX;
    })();
  }

  /** Yields the matching events. Nothing can be written until the iteration has ended. */
  *find({ tenant, filter, from, until, order }: Search): Generator<Hit> {
    const chunks = this.#chunks;
    const end = this.lastIndexed?.nextNumber ?? 1;
    const all = { low: chunks.numberAt(from) ?? end, high: chunks.numberAt(until) ?? end };
    const ranges = chunks.within(all, filter.sinceMs, filter.untilMs);
    let chunk: Chunk | undefined;
    for (const { low, high } of order === "ASC" ? ranges : ranges.toReversed()) {
      for (const number of this.#search[order].iterate(termsQueryOf(tenant, filter), low, high)) {
        if (chunk?.lines[number - chunk.first] === undefined) chunk = chunks.from(number);
        if (!chunk) throw new UnusableIndex(`event ${number} is indexed, and is not stored`);
        const line = parseLine(chunk, number);
        const event: AuditEvent = JSON.parse(line.json);
        if (matches(event, tenant, filter)) yield { ...line, event };
      }
    }
  }

  close(): void {
    this.#database.close();
  }
}
