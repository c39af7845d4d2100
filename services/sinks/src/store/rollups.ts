/** Stores call statistics by the minute, hour and day, so that a summary does not have to read any events. */

import { type AuditEvent, timeMsOf } from "@headgate/audit";
import type { Database, Statement } from "better-sqlite3";
import { addCounts, CallStats, type Counts, callsIn, isCounted, sumOf, zeroCounts } from "./call-stats.ts";
import { UnusableIndex } from "./database.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

type Key = [tenant: string, spanMs: number, startMs: number];
type Row = { readonly counts: string; readonly names: string };
type Part = { readonly spanMs: number; readonly startMs: number; readonly counts: string };

function startOf(atMs: number, spanMs: number): number {
  return Math.floor(atMs / spanMs) * spanMs;
}

function parseJson<Value>(json: string): Value {
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw new UnusableIndex("a roll-up cannot be read", { cause });
  }
}

function parseStats(row: Row | undefined): CallStats {
  return row ? new CallStats(parseJson(row.counts), parseJson(row.names)) : new CallStats();
}

/**
 * The `rollups` table. One row contains all of a tenant's names for a minute, because a row for each name would cost a
 * write for nearly every event. An hour or a day that has ended gets a row too. That row is only a cache: it is dropped
 * if one of its minutes changes, and the finer rows are read where it is absent.
 */
export class Rollups {
  readonly #get: Statement<Key, Row>;
  readonly #put: Statement<[...Key, calls: number, counts: string, names: string]>;
  readonly #remove: Statement<Key>;
  readonly #within: Statement<[...Key, lastStartMs: number], Part>;
  readonly #latest: Statement<[tenant: string, callsMin: number], number>;
  /** What the last transaction wrote for each tenant. Parsing it again would cost as much as all the other work. */
  readonly #written = new Map<string, Row & { readonly stats: CallStats }>();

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

  /** Adds or removes events. Call it within the transaction that indexes or deletes them. */
  count(events: readonly AuditEvent[], operation: "add" | "remove"): void {
    const open = new Map<string, { readonly startMs: number; readonly stats: CallStats }>();
    for (const event of events) {
      if (!isCounted(event)) continue;
      const [tenant, startMs] = [event.tenant_id, startOf(timeMsOf(event), MINUTE_MS)];
      let minute = open.get(tenant);
      if (minute?.startMs !== startMs) {
        if (minute) this.#writeMinute(tenant, minute.startMs, minute.stats);
        minute = { startMs, stats: this.#openMinute(tenant, startMs) };
        open.set(tenant, minute);
      }
      minute.stats.count(event, operation);
    }
    this.#written.clear();
    for (const [tenant, { startMs, stats }] of open)
      this.#written.set(tenant, { ...this.#writeMinute(tenant, startMs, stats), stats });
  }

  /** Sums the counts in a window, which must be of whole minutes. */
  countsOf(tenant: string, sinceMs: number, untilMs: number): Counts {
    const sum = zeroCounts();
    for (const { counts } of this.#cover(tenant, sinceMs, untilMs)) addCounts(sum, parseJson(counts));
    return sum;
  }

  /** Sums the counts in a window of whole minutes, also by rule, agent and tool. */
  statsOf(tenant: string, sinceMs: number, untilMs: number): CallStats {
    const sum = new CallStats();
    for (const { spanMs, startMs } of this.#cover(tenant, sinceMs, untilMs))
      sum.merge(parseStats(this.#get.get(tenant, spanMs, startMs)));
    return sum;
  }

  /** Returns the start of the last minute in which the tenant had a call. */
  lastCallMs(tenant: string): number | null {
    return this.#latest.get(tenant, 1) ?? null;
  }

  /** Yields the fewest rows that cover a window. */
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

  /**
   * Loads a minute's statistics. The cached copy is used only if it matches the row, because its transaction may have
   * been rolled back.
   */
  #openMinute(tenant: string, startMs: number): CallStats {
    const [row, written] = [this.#get.get(tenant, MINUTE_MS, startMs), this.#written.get(tenant)];
    this.#written.delete(tenant);
    return written && written.counts === row?.counts && written.names === row.names ? written.stats : parseStats(row);
  }

  #writeMinute(tenant: string, startMs: number, stats: CallStats): Row {
    const latestMs = this.#latest.get(tenant, 0) ?? startMs;
    for (const spanMs of [HOUR_MS, DAY_MS]) {
      const [ownMs, lastMs] = [startOf(startMs, spanMs), startOf(latestMs, spanMs)];
      if (ownMs < lastMs) this.#remove.run(tenant, spanMs, ownMs);
      if (ownMs <= lastMs) continue;
      const ended = this.statsOf(tenant, lastMs, lastMs + spanMs);
      ended.trim();
      this.#write([tenant, spanMs, lastMs], ended);
    }
    return this.#write([tenant, MINUTE_MS, startMs], stats);
  }

  #write(key: Key, { counts, storedNames }: CallStats): Row {
    const row = { counts: JSON.stringify(counts), names: JSON.stringify(storedNames) };
    if (sumOf(counts) === 0) this.#remove.run(...key);
    else this.#put.run(...key, callsIn(counts), row.counts, row.names);
    return row;
  }
}
