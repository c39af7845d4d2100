/** Waiting between attempts. */
import { setTimeout } from "node:timers/promises";

/** Waits for the time to pass or the signal to abort, whichever is first. It does not throw on an abort. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => {});
}

export type BackoffOptions = {
  readonly minMs: number;
  readonly maxMs: number;
  /** The share of each delay, from 0 to 1, that may be left out at random, so that many clients do not retry at once. */
  readonly jitter?: number;
};

/** Exponential backoff: each delay is twice the last, from `minMs` up to `maxMs`. */
export class Backoff {
  readonly #options: BackoffOptions;
  #delayMs: number;

  constructor(options: BackoffOptions) {
    this.#options = options;
    this.#delayMs = options.minMs;
  }

  /** The next delay, before jitter. */
  get delayMs(): number {
    return this.#delayMs;
  }

  /** Waits for the next delay, or for `atLeastMs` if that is longer. An abort ends the wait early. */
  async wait(signal: AbortSignal, atLeastMs = 0): Promise<void> {
    const { maxMs, jitter = 0 } = this.#options;
    const delayMs = this.#delayMs * (1 - jitter * Math.random());
    this.#delayMs = Math.min(2 * this.#delayMs, maxMs);
    await pause(Math.max(atLeastMs, delayMs), signal);
  }

  /** Goes back to the shortest delay, as after a success. */
  reset(): void {
    this.#delayMs = this.#options.minMs;
  }
}
