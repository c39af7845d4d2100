/** A clock that tells a jump of the system clock from time that has passed. docs/clocks.md gives the reasons. */

import os from "node:os";
import type { Logger } from "pino";

/** Two readings that differ by no more than this are taken to agree. */
export const TOLERANCE_MS = 5000;

const HOUR_MS = 3_600_000;
/** Following a clock forward ends grants and destroys nothing, so the wait is short. */
const FORWARD_WAIT_MS = 60_000;
/** Following a clock back revives what has expired, so the wait is long. */
export const BACKWARD_WAIT_MS = HOUR_MS;
/** Reading the uptime costs a system call, so it is read only once the system clock has moved by this much. */
const COMPARE_INTERVAL_MS = 100;
const WATCH_INTERVAL_MS = 1000;

/** How long a clock must run without a jump before anything is deleted because it says that `gapMs` have passed. */
export function confirmationWaitMs(gapMs: number): number {
  return Math.min(Math.max(HOUR_MS, gapMs / 100), 24 * HOUR_MS);
}

export type TimeSource = { readonly systemMs: () => number; readonly uptimeMs: () => number };

/** The uptime counts a suspend, which `performance.now` does not, and nobody can set it. */
const MACHINE: TimeSource = { systemMs: () => Date.now(), uptimeMs: () => Math.round(os.uptime() * 1000) };

/** A setting of the system clock: its distance from the uptime, and the uptime at which it was first seen. */
type Setting = { readonly offsetMs: number; readonly sinceMs: number };

/**
 * The system clock without its jumps. When the system clock moves and the uptime does not, this one keeps counting from
 * the old setting, and follows the new one only if that lasts.
 */
export class Clock {
  readonly #source: TimeSource;
  #logger: Logger | null = null;
  #followed: Setting | null = null;
  #jumped: Setting | null = null;
  /** The offset that gives the latest time which is known to have been reached. */
  #confirmedOffsetMs: number | null = null;
  #comparedAtMs = Number.NEGATIVE_INFINITY;
  #correctionMs = 0;

  constructor(source = MACHINE) {
    this.#source = source;
  }

  nowMs(): number {
    const systemMs = this.#source.systemMs();
    if (systemMs < this.#comparedAtMs || systemMs >= this.#comparedAtMs + COMPARE_INTERVAL_MS) this.#compare(systemMs);
    return systemMs + this.#correctionMs;
  }

  /** The time, the uptime, and how long this clock has run since it started or last followed a jump. */
  read(): { readonly nowMs: number; readonly uptimeMs: number; readonly steadyForMs: number } {
    const nowMs = this.nowMs();
    const uptimeMs = nowMs - (this.#followed?.offsetMs ?? 0);
    return { nowMs, uptimeMs, steadyForMs: uptimeMs - (this.#followed?.sinceMs ?? uptimeMs) };
  }

  /** From now on, jumps are noticed and logged even while nobody asks for the time. Only the first call counts. */
  watch(logger: Logger): void {
    if (this.#logger) return;
    this.#logger = logger;
    setInterval(() => this.nowMs(), WATCH_INTERVAL_MS).unref();
  }

  /** Takes a time that a log has confirmed. If the process started with a wrong clock, this shows which jump corrects it. */
  noteConfirmed(confirmedMs: number): void {
    const offsetMs = confirmedMs - this.read().uptimeMs;
    this.#confirmedOffsetMs = Math.max(offsetMs, this.#confirmedOffsetMs ?? offsetMs);
  }

  #compare(systemMs: number): void {
    const uptimeMs = this.#source.uptimeMs();
    const seen = { offsetMs: systemMs - uptimeMs, sinceMs: uptimeMs };
    const followed = this.#followed ?? seen;
    const gapMs = followed.offsetMs - (this.#confirmedOffsetMs ?? followed.offsetMs);
    if (uptimeMs - followed.sinceMs >= confirmationWaitMs(gapMs)) this.#confirmedOffsetMs = followed.offsetMs;

    if (agree(seen, followed)) {
      if (this.#jumped) this.#logger?.warn({ seconds: 0 }, "the system clock has come back");
      [this.#followed, this.#jumped] = [{ ...followed, offsetMs: seen.offsetMs }, null];
    } else {
      this.#followed = this.#afterJump(followed, seen);
    }
    this.#comparedAtMs = systemMs;
    this.#correctionMs = this.#followed.offsetMs - seen.offsetMs;
  }

  /** Gives the setting to follow while the system clock disagrees with the one that was followed so far. */
  #afterJump(followed: Setting, seen: Setting): Setting {
    const details = { seconds: Math.round((seen.offsetMs - followed.offsetMs) / 1000) };
    const waitMs = this.#waitMs(followed, seen);
    if (!this.#jumped || !agree(seen, this.#jumped)) {
      this.#jumped = seen;
      if (waitMs > 0)
        this.#logger?.warn(details, "the system clock has jumped, and is ignored unless the change lasts");
    }
    const { sinceMs } = this.#jumped;
    if (seen.sinceMs - sinceMs < waitMs) return followed;
    this.#logger?.warn(details, "the system clock has jumped, and its new time is now used");
    this.#confirmedOffsetMs ??= followed.offsetMs;
    this.#jumped = null;
    return { offsetMs: seen.offsetMs, sinceMs };
  }

  /** A jump is followed at once if it leaves a time that is known to be wrong, or takes back an unconfirmed one. */
  #waitMs(followed: Setting, seen: Setting): number {
    const earliestMs = (this.#confirmedOffsetMs ?? followed.offsetMs) - TOLERANCE_MS;
    if (seen.offsetMs > followed.offsetMs) return followed.offsetMs < earliestMs ? 0 : FORWARD_WAIT_MS;
    return seen.offsetMs >= earliestMs ? 0 : BACKWARD_WAIT_MS;
  }
}

function agree(first: Setting, second: Setting): boolean {
  return Math.abs(first.offsetMs - second.offsetMs) <= TOLERANCE_MS;
}

/** This thread's clock. Use it in place of `Date.now` wherever the time decides what is valid or what is kept. */
export const clock = new Clock();
