/** Splits an upstream's output into lines, and limits the rate at which they are read. */

import { setTimeout as sleep, setImmediate as yieldTurn } from "node:timers/promises";
import { gatewayLimits } from "../../limits.ts";

const LINES_PER_TURN = 50;

/** A rate limit on reading one upstream, so that a flood waits in its own pipe and does not delay other routes. */
export class LineThrottle {
  #lines = 0;
  #turnEndsAtMs = 0;

  /** Await this before each line. It returns a promise only when it is time to wait. */
  wait(): Promise<void> | undefined {
    this.#lines += 1;
    if (this.#lines % LINES_PER_TURN !== 0) return undefined;
    const nowMs = performance.now();
    const waitMs = this.#turnEndsAtMs - nowMs;
    this.#turnEndsAtMs =
      Math.max(nowMs, this.#turnEndsAtMs) + (LINES_PER_TURN * 1000) / gatewayLimits.linesPerSecondMax;
    return waitMs > 0 ? sleep(waitMs) : yieldTurn();
  }
}

/** Splits a chunk after each line feed. The last piece may be an unfinished line. */
export function* splitLines(chunk: Uint8Array): Generator<{ bytes: Uint8Array; endsLine: boolean }> {
  for (let start = 0; start < chunk.length; ) {
    const end = chunk.indexOf(0x0a, start) + 1;
    yield { bytes: chunk.subarray(start, end || undefined), endsLine: end > 0 };
    start = end || chunk.length;
  }
}
