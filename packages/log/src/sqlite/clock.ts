import type { Database } from "better-sqlite3";
import type { Logger } from "pino";

/** The embedded log's time: what it stamps on records, and what it measures their age by. */
export class LogClock {
  #latestMs: number;

  constructor(database: Database, _logger: Logger) {
    this.#latestMs = database.prepare<[], number>("SELECT max(last_appended_at_ms) FROM topics").pluck().get() ?? 0;
  }

  /** It is called inside the transaction of the records that get this time. */
  appendTimeMs(): number {
    this.#latestMs = Math.max(this.#latestMs, Date.now());
    return this.#latestMs;
  }

  cleaningTimeMs(): number {
    return Date.now();
  }
}
