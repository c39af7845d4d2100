import { type Decision, formatEventId } from "@headgate/schemas";

/** A verdict that is heard in this last part of its front's wait may have reached the front too late. */
const CLOSE_SHARE = 0.1;
/** A degraded answer passes through the log twice, and each pass may be as slow as the verdict's, or wait for another. */
const WAIT_PER_DELAY = 4;
const WAIT_MS_MIN = 5000;
const WAIT_MS_MAX = 30_000;
/** How long a front may take to send its spool once the log is back. */
const SPOOL_MS = 3000;
/** After a start, nobody knows how late the last verdicts were heard, and the fronts may be starting too. */
const START_WAIT_MS = 2000;

type Wait = {
  readonly call: string;
  /** On the monotonic clock. */
  readonly endsAtMs: number;
  /** Once an input of this log time has been decided, so has the front's answer, if there is one. */
  readonly endsAtLogMs: number;
};

/**
 * The verdicts that were heard at or after their deadline, so that their fronts may have answered without them. Each
 * is settled when its degraded answer arrives, when the log has moved on without one, or when its wait runs out.
 */
export class UnsettledVerdicts {
  /** By offset, in order. */
  readonly #waits = new Map<number, Wait>();
  readonly #offsetsByCall = new Map<string, number>();
  readonly #startOffset: number;
  readonly #startedAtMs = performance.now();
  #logTimeMs = 0;

  /** The decisions before `startOffset` were already in the log, and are not heard. */
  constructor(startOffset: number) {
    this.#startOffset = startOffset;
  }

  /** Of those that were heard. Infinity if all are settled. */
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
  hear(offset: number, { cause, atMs, outcome }: Decision): void {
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
