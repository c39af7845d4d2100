/** Gives each record of a log a time that a wrong clock cannot misuse. */

import type { Logger } from "pino";
import { BACKWARD_WAIT_MS, type Clock, confirmationWaitMs, TOLERANCE_MS } from "./clock.ts";

/** A smaller difference is usually a restart or a slow reader, and is not worth a line in the log. */
const REPORTED_MS_MIN = 60_000;

/**
 * `atMs` is the best estimate of the time, and grants expire by it. Its last `unconfirmedMs` rest on one clock alone,
 * so labels and records expire without counting them.
 */
export type Moment = { readonly atMs: number; readonly unconfirmedMs: number };

/** In records of the first release `unconfirmedMs` is null, and their time may be that of any jump. */
export type StoredMoment = { readonly atMs: number; readonly unconfirmedMs: number | null };

/** The time that is known to have been reached. */
export function confirmedMsOf({ atMs, unconfirmedMs }: StoredMoment): number {
  return atMs - (unconfirmedMs ?? 0);
}

/**
 * The time of one log, across restarts. A clock that is later than the log at a start may mean downtime or may be wrong,
 * and nothing tells which. So the confirmed time goes on from the log's by the uptime, and closes the gap only once the
 * clock has been steady for long.
 */
export class LogTime {
  readonly #clock: Clock;
  readonly #logger: Logger;
  /** The confirmed time less the uptime. It is null until a new log is first asked for its time. */
  #offsetMs: number | null = null;
  #last: Moment = { atMs: 0, unconfirmedMs: 0 };
  #isBrokerOff = false;

  /** `last` is the latest moment that the log holds, or null if it is new. */
  constructor(clock: Clock, last: StoredMoment | null, logger: Logger) {
    this.#clock = clock;
    this.#logger = logger;
    clock.watch(logger);
    if (!last) return;
    const { nowMs, uptimeMs } = clock.read();
    const { atMs, unconfirmedMs } = last;
    this.#last = unconfirmedMs === null ? { atMs: Math.min(atMs, nowMs), unconfirmedMs: 0 } : { atMs, unconfirmedMs };
    this.#offsetMs = confirmedMsOf(this.#last) - uptimeMs;
    clock.noteConfirmed(confirmedMsOf(this.#last));
    if (atMs - nowMs >= REPORTED_MS_MIN) {
      logger.warn({ seconds: Math.round((atMs - nowMs) / 1000) }, "the log's latest time is ahead of the system clock");
    }
  }

  get last(): Moment {
    return this.#last;
  }

  now(): Moment {
    return this.ofRecord(this.#clock.nowMs(), false);
  }

  /**
   * The time of a record that a broker has dated. The broker's clock and ours check each other: the earlier one counts,
   * unless it is before the confirmed time. `hasWaited` says that the record may rightly be older than that.
   */
  ofRecord(appendedAtMs: number, hasWaited: boolean): Moment {
    const { nowMs, uptimeMs, steadyForMs } = this.#clock.read();
    const [earlierMs, laterMs] = [Math.min(appendedAtMs, nowMs), Math.max(appendedAtMs, nowMs)];
    let confirmedMs = this.#offsetMs === null ? earlierMs : this.#offsetMs + uptimeMs;
    const gapMs = earlierMs - confirmedMs;
    if (gapMs > 0 && (gapMs <= TOLERANCE_MS || steadyForMs >= confirmationWaitMs(gapMs))) confirmedMs = earlierMs;
    else if (laterMs < confirmedMs - TOLERANCE_MS && steadyForMs >= BACKWARD_WAIT_MS) confirmedMs = laterMs;
    this.#offsetMs = confirmedMs - uptimeMs;
    if (!hasWaited) this.#reportBroker(appendedAtMs - nowMs);

    const earliestMs = Math.min(confirmedMs, hasWaited ? confirmedMsOf(this.#last) : confirmedMs) - TOLERANCE_MS;
    const isOursPossible = nowMs >= confirmedMs - TOLERANCE_MS;
    const isBrokersBest = appendedAtMs >= earliestMs && (!isOursPossible || appendedAtMs <= nowMs + TOLERANCE_MS);
    return this.#advance(isBrokersBest ? appendedAtMs : isOursPossible ? nowMs : confirmedMs, confirmedMs);
  }

  /** Time goes back only to undo a wrong clock, and never for the small differences between right ones. */
  #advance(readingMs: number, confirmedMs: number): Moment {
    const lastMs = this.#last.atMs;
    const atMs = readingMs < lastMs && lastMs - readingMs <= 2 * TOLERANCE_MS ? lastMs : readingMs;
    const isConfirmed = atMs - confirmedMs <= TOLERANCE_MS;
    const unconfirmedMs = isConfirmed ? 0 : Math.max(0, atMs - Math.max(confirmedMs, confirmedMsOf(this.#last)));
    this.#last = { atMs, unconfirmedMs };
    return this.#last;
  }

  #reportBroker(aheadMs: number): void {
    const isOff = Math.abs(aheadMs) >= REPORTED_MS_MIN;
    if (isOff === this.#isBrokerOff) return;
    this.#isBrokerOff = isOff;
    const message = isOff
      ? "the times of new records differ from this host's: its clock or the broker's is wrong, or it lags far behind"
      : "the times of new records agree with this host's again";
    this.#logger.warn({ seconds: Math.round(aheadMs / 1000) }, message);
  }
}
