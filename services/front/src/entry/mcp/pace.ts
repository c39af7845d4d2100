import { setTimeout as sleep, setImmediate as yieldTurn } from "node:timers/promises";
import { gatewayLimits } from "../../limits.ts";

const LINES_PER_TURN = 50;

/** Slows the reading of one upstream, so that its flood waits in its own pipe and not in front of other routes. */
export class Pace {
  #lines = 0;
  #turnEndsAtMs = 0;

  /** To be awaited before each line. It gives a promise only when it is time to pause. */
  step(): Promise<void> | undefined {
    this.#lines += 1;
    if (this.#lines % LINES_PER_TURN !== 0) return undefined;
    const nowMs = performance.now();
    const waitMs = this.#turnEndsAtMs - nowMs;
    this.#turnEndsAtMs =
      Math.max(nowMs, this.#turnEndsAtMs) + (LINES_PER_TURN * 1000) / gatewayLimits.linesPerSecondMax;
    return waitMs > 0 ? sleep(waitMs) : yieldTurn();
  }
}

/** Cuts after each line feed. The last piece may be the start of a line. */
export function* piecesOf(chunk: Uint8Array): Generator<{ bytes: Uint8Array; endsLine: boolean }> {
  for (let start = 0; start < chunk.length; ) {
    const end = chunk.indexOf(0x0a, start) + 1;
    yield { bytes: chunk.subarray(start, end || undefined), endsLine: end > 0 };
    start = end || chunk.length;
  }
}
