import { limits } from "../limits.ts";

const SECOND_MS = 1000;

/**
 * A client that ignores Retry-After asks again at once, and refusing it would take all of a front's time. So past a
 * rate, a tenant's refusals are held back for about the second that they ask it to wait.
 */
export class RefusalPace {
  readonly #counts = new Map<string, number>();
  #secondEndsMs = 0;
  #held = 0;

  answer(tenant: string, send: () => void): void {
    const nowMs = performance.now();
    if (nowMs >= this.#secondEndsMs) {
      this.#counts.clear();
      this.#secondEndsMs = nowMs + SECOND_MS;
    }
    const count = (this.#counts.get(tenant) ?? 0) + 1;
    this.#counts.set(tenant, count);
    if (count <= limits.promptRefusalsMax || this.#held >= limits.heldRefusalsMax) send();
    else this.#hold(send);
  }

  #hold(send: () => void): void {
    this.#held += 1;
    // For a random time, so that they do not all come back at once.
    const holdMs = Math.round(SECOND_MS * (0.5 + Math.random()));
    setTimeout(() => {
      this.#held -= 1;
      send();
    }, holdMs);
  }
}
