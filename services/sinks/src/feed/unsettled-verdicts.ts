/** Tracks the verdicts that a degraded answer may soon supersede, so that sinks can wait before sending them. */

import { type Decision, formatEventId } from "@headgate/schemas";

/** A verdict that arrives within this last share of its front's wait may have reached the front too late. */
const CLOSE_SHARE = 0.1;
/**
 * The wait, as a multiple of the verdict's own delay. A degraded answer passes through the log twice, and each pass may
 * be as slow as the verdict's, or may queue behind another.
 */
const WAIT_PER_DELAY = 4;
const WAIT_MS_MIN = 5000;
const WAIT_MS_MAX = 30_000;
/** How long a front may take to send its spool once the log is back. */
const SPOOL_MS = 3000;
/**
 * The wait for verdicts that were in the log at start. It is unknown how late they were, and the fronts may be starting
 * too.
 */
const START_WAIT_MS = 2000;

type Wait = {
  readonly call: string;
  /** When the wait times out, on the monotonic clock. */
  readonly endsAtMs: number;
  /** Once an input with this log time has been decided, the front's degraded answer has been too, if there is one. */
  readonly endsAtLogMs: number;
};

/**
 * The verdicts that arrived near or after their deadline, so that their fronts may have responded without them. Each is
 * settled when its degraded answer arrives, when the log has moved on without one, or when its wait times out.
 */
export class UnsettledVerdicts {
  /** The waits by the verdict's offset, in order. */
  readonly #waits = new Map<number, Wait>();
  readonly #offsetsByCall = new Map<string, number>();
  readonly #startOffset: number;
  readonly #startedAtMs = performance.now();
  #logTimeMs = 0;

  /** The decisions before `startOffset` were already in the log, and are not passed to `observe`. */
  constructor(startOffset: number) {
    this.#startOffset = startOffset;
  }

  /** The offset of the first unsettled verdict that was observed, or Infinity if there is none. */
  get firstOffset(): number {
    this.#dropEnded();
    return this.#waits.keys().next().value ?? Number.POSITIVE_INFINITY;
  }

  has(offset: number): boolean {
    if (offset < this.#startOffset) return performance.now() < this.#startedAtMs + START_WAIT_MS;
    const wait = this.#waits.get(offset);
    return wait !== undefined && !this.#hasEnded(wait);
  }

  /** Takes each decision as it arrives. */
  observe(offset: number, { cause, atMs, outcome }: Decision): void {
    this.#logTimeMs = atMs;
    this.#dropEnded();
    if (outcome.kind === "DegradedAnswerRecorded") this.#settle(formatEventId(outcome.supersedes));
    if (outcome.kind !== "CallJudged" || outcome.deadlineMs === null || cause === null) return;
    const { deadlineMs } = outcome;
    const nowMs = Date.now();
    if (nowMs < deadlineMs - CLOSE_SHARE * (deadlineMs - atMs)) return;
    const waitMs = Math.min(Math.max(WAIT_PER_DELAY * (nowMs - atMs), WAIT_MS_MIN), WAIT_MS_MAX);
    const call = formatEventId(cause);
    const endsAtLogMs = Math.max(nowMs, deadlineMs) + SPOOL_MS;
    this.#waits.set(offset, { call, endsAtMs: performance.now() + waitMs, endsAtLogMs });
    this.#offsetsByCall.set(call, offset);
  }

  #hasEnded({ endsAtMs, endsAtLogMs }: Wait): boolean {
    return this.#logTimeMs >= endsAtLogMs || performance.now() >= endsAtMs;
  }

  #dropEnded(): void {
    for (const wait of this.#waits.values()) {
      if (!this.#hasEnded(wait)) return;
      this.#settle(wait.call);
    }
  }

  #settle(call: string): void {
    const offset = this.#offsetsByCall.get(call);
    if (offset !== undefined) this.#waits.delete(offset);
    this.#offsetsByCall.delete(call);
  }
}
