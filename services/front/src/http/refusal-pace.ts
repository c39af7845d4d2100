import { limits } from "../limits.ts";

const SECOND_MS = 1000;
/** A little under Retry-After, as a client's timer may be early. */
const WAITED_MS = 900;

/**
 * A client that ignores Retry-After asks again at once, and refusing it would take all of a front's time. So past a
 * rate, a tenant's refusals are held back for about a second, on each connection that did not wait after its last.
 */
export class RefusalPace {
  readonly #counts = new Map<string, number>();
  readonly #refusedAtMs = new WeakMap<object, number>();
  #secondEndsMs = 0;
  #held = 0;

  answer(tenant: string, connection: object, send: () => void): void {
    const nowMs = performance.now();
    const hasWaited = nowMs - (this.#refusedAtMs.get(connection) ?? Number.NEGATIVE_INFINITY) > WAITED_MS;
    const refuse = (): void => {
      this.#refusedAtMs.set(connection, performance.now());
      send();
    };
    if (nowMs >= this.#secondEndsMs) {
      this.#counts.clear();
      this.#secondEndsMs = nowMs + SECOND_MS;
    }
    const count = (this.#counts.get(tenant) ?? 0) + 1;
    this.#counts.set(tenant, count);
    if (hasWaited || count <= limits.promptRefusalsMax || this.#held >= limits.heldRefusalsMax) refuse();
    else this.#hold(refuse);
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
