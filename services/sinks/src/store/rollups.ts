import type { AuditEvent } from "@headgate/audit";
import type { Database, Statement } from "better-sqlite3";
import { Unusable } from "./database.ts";
import { addCounts, type Counts, callsIn, isCounted, noCounts, sumOf, Tally } from "./tally.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

type Key = [tenant: string, spanMs: number, startMs: number];
type Row = { readonly counts: string; readonly names: string };
type Part = { readonly spanMs: number; readonly startMs: number; readonly counts: string };

function startOf(atMs: number, spanMs: number): number {
  return Math.floor(atMs / spanMs) * spanMs;
}

function parsed<Value>(json: string): Value {
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw new Unusable("a roll-up cannot be read", { cause });
  }
}

function tallyIn(row: Row | undefined): Tally {
  return row ? new Tally(parsed(row.counts), parsed(row.names)) : new Tally();
}

/**
 * Each tenant's tallies by the minute, so that a summary reads no event. A row holds all of a minute's names, as a row
 * for each name would cost a write for nearly each event. An hour or a day that has ended gets a row too. That is only
 * a short cut: it is dropped if one of its minutes changes, and where there is none the finer rows are read.
 */
export class Rollups {
  readonly #get: Statement<Key, Row>;
  readonly #put: Statement<[...Key, calls: number, counts: string, names: string]>;
  readonly #remove: Statement<Key>;
  readonly #within: Statement<[...Key, lastStartMs: number], Part>;
  readonly #latest: Statement<[tenant: string, callsMin: number], number>;
  /** By tenant, what the last transaction wrote. To parse it again would cost as much as all the rest. */
  readonly #written = new Map<string, Row & { readonly tally: Tally }>();

  constructor(database: Database) {
    const spans = "FROM rollups WHERE tenant = ? AND span_ms = ?";
    this.#get = database.prepare(`SELECT counts, names ${spans} AND start_ms = ?`);
    this.#put = database.prepare(
      `INSERT INTO rollups VALUES (?, ?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET calls = excluded.calls, counts = excluded.counts, names = excluded.names`,
    );
    this.#remove = database.prepare(`DELETE ${spans} AND start_ms = ?`);
    this.#within = database.prepare(
      `SELECT span_ms AS spanMs, start_ms AS startMs, counts ${spans} AND start_ms BETWEEN ? AND ? ORDER BY start_ms`,
    );
    this.#latest = database
      .prepare<[string, number], number>(
        `SELECT start_ms FROM rollups WHERE tenant = ? AND span_ms = ${MINUTE_MS} AND calls >= ?
         ORDER BY start_ms DESC LIMIT 1`,
      )
      .pluck();
  }

  /** Within the transaction that indexes these events, or forgets them. */
  count(events: readonly AuditEvent[], way: "add" | "remove"): void {
    const open = new Map<string, { readonly startMs: number; readonly tally: Tally }>();
    for (const event of events) {
      if (!isCounted(event)) continue;
      const [tenant, startMs] = [event.tenant_id, startOf(Math.round(event.at * 1000), MINUTE_MS)];
      let minute = open.get(tenant);
      if (minute?.startMs !== startMs) {
        if (minute) this.#writeMinute(tenant, minute.startMs, minute.tally);
        minute = { startMs, tally: this.#openMinute(tenant, startMs) };
        open.set(tenant, minute);
      }
      minute.tally.count(event, way);
    }
    this.#written.clear();
    for (const [tenant, { startMs, tally }] of open)
      this.#written.set(tenant, { ...this.#writeMinute(tenant, startMs, tally), tally });
  }

  /** Here and below, a window is of whole minutes. */
  countsOf(tenant: string, sinceMs: number, untilMs: number): Counts {
    const sum = noCounts();
    for (const { counts } of this.#cover(tenant, sinceMs, untilMs)) addCounts(sum, parsed(counts));
    return sum;
  }

  tallyOf(tenant: string, sinceMs: number, untilMs: number): Tally {
    const sum = new Tally();
    for (const { spanMs, startMs } of this.#cover(tenant, sinceMs, untilMs))
      sum.merge(tallyIn(this.#get.get(tenant, spanMs, startMs)));
    return sum;
  }

  /** The start of the minute. */
  lastCallMs(tenant: string): number | null {
    return this.#latest.get(tenant, 1) ?? null;
  }

  /** The fewest rows that hold all of a window. */
  *#cover(tenant: string, sinceMs: number, untilMs: number, spansMs = [DAY_MS, HOUR_MS, MINUTE_MS]): Generator<Part> {
    const [spanMs, ...finer] = spansMs;
    if (spanMs === undefined || sinceMs >= untilMs) return;
    let coveredMs = sinceMs;
    for (const part of this.#within.all(tenant, spanMs, sinceMs, untilMs - spanMs)) {
      yield* this.#cover(tenant, coveredMs, part.startMs, finer);
      yield part;
      coveredMs = part.startMs + spanMs;
    }
    yield* this.#cover(tenant, coveredMs, untilMs, finer);
  }

  /** The file is the truth, since a transaction may have been rolled back. */
  #openMinute(tenant: string, startMs: number): Tally {
    const [row, written] = [this.#get.get(tenant, MINUTE_MS, startMs), this.#written.get(tenant)];
    this.#written.delete(tenant);
    return written && written.counts === row?.counts && written.names === row.names ? written.tally : tallyIn(row);
  }

  #writeMinute(tenant: string, startMs: number, tally: Tally): Row {
    const latestMs = this.#latest.get(tenant, 0) ?? startMs;
    for (const spanMs of [HOUR_MS, DAY_MS]) {
      const [ownMs, lastMs] = [startOf(startMs, spanMs), startOf(latestMs, spanMs)];
      if (ownMs < lastMs) this.#remove.run(tenant, spanMs, ownMs);
      if (ownMs <= lastMs) continue;
      const ended = this.tallyOf(tenant, lastMs, lastMs + spanMs);
      ended.trim();
      this.#write([tenant, spanMs, lastMs], ended);
    }
    return this.#write([tenant, MINUTE_MS, startMs], tally);
  }

  #write(key: Key, { counts, storedNames }: Tally): Row {
    const row = { counts: JSON.stringify(counts), names: JSON.stringify(storedNames) };
    if (sumOf(counts) === 0) this.#remove.run(...key);
    else this.#put.run(...key, callsIn(counts), row.counts, row.names);
    return row;
  }
}
