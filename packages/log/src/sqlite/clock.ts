/** The clock of the SQLite log, which guards retention against a system clock that jumps. */

import { clock, confirmedMsOf, LogTime, type StoredMoment } from "@headgate/clock";
import type { Database, Statement } from "better-sqlite3";
import type { Logger } from "pino";

/**
 * How often the confirmed time is saved. Saving it with every commit would write one more page each time, and an old
 * value only delays cleaning.
 */
const SAVE_INTERVAL_MS = 10_000;

/** Gives the time that the log stamps on records, and the time by which it measures their age. */
export class LogClock {
  readonly #time: LogTime;
  readonly #save: Statement<[confirmedMs: number]>;
  #savedMs: number;

  constructor(database: Database, logger: Logger) {
    database.exec(`CREATE TABLE IF NOT EXISTS clock (
      only INTEGER PRIMARY KEY,
      confirmed_ms INTEGER NOT NULL
    ) STRICT`);
    this.#save = database.prepare("INSERT OR REPLACE INTO clock VALUES (1, ?)");
    const latest = latestMoment(database);
    this.#time = new LogTime(clock, latest, logger);
    // A new log has no earlier time to protect, so its first commit need not save one.
    this.#savedMs = latest ? 0 : clock.nowMs();
  }

  /** The time for new records. Call it inside the transaction that inserts them. */
  appendTimeMs(): number {
    const moment = this.#time.now();
    const confirmedMs = confirmedMsOf(moment);
    if (Math.abs(confirmedMs - this.#savedMs) >= SAVE_INTERVAL_MS) {
      this.#save.run(confirmedMs);
      this.#savedMs = confirmedMs;
    }
    return moment.atMs;
  }

  cleaningTimeMs(): number {
    return confirmedMsOf(this.#time.now());
  }
}

function latestMoment(database: Database): StoredMoment | null {
  const atMs = database.prepare<[], number>("SELECT max(last_appended_at_ms) FROM topics").pluck().get();
  if (!atMs) return null;
  const confirmedMs = database.prepare<[], number>("SELECT confirmed_ms FROM clock").pluck().get();
  return { atMs, unconfirmedMs: confirmedMs === undefined ? null : Math.max(0, atMs - confirmedMs) };
}
