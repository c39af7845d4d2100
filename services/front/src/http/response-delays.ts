/** Sends responses late, to slow down clients that would otherwise try again at once. */
import { limits } from "../limits.ts";

const SECOND_MS = 1000;
/** A client that has waited this long has obeyed Retry-After. It is a little less, as a client's timer may be early. */
const WAITED_MS = 900;

/** Gives a function that delays a response. Each keeps a connection open, so past `delayedMax` they are sent at once. */
export function createDelayer(delayedMax: number): (send: () => void, delayMs: number) => void {
  let delayed = 0;
  return (send, delayMs) => {
    if (delayMs === 0 || delayed >= delayedMax) return send();
    delayed += 1;
    setTimeout(() => {
      delayed -= 1;
      send();
    }, delayMs);
  };
}

/**
 * Limits the rate of 429 responses. A client that ignores Retry-After asks again at once, and refusing it would take
 * all of a front's time. So past a rate, a tenant's refusals are delayed by about a second, on each connection that
 * did not wait after its last one.
 */
export class RefusalThrottle {
  readonly #counts = new Map<string, number>();
  readonly #refusedAtMs = new WeakMap<object, number>();
  readonly #delay = createDelayer(limits.delayedRefusalsMax);
  #secondEndsMs = 0;

  respond(tenant: string, connection: object, send: () => void): void {
    const nowMs = performance.now();
    if (nowMs >= this.#secondEndsMs) {
      this.#counts.clear();
      this.#secondEndsMs = nowMs + SECOND_MS;
    }
    const count = (this.#counts.get(tenant) ?? 0) + 1;
    this.#counts.set(tenant, count);
    const hasWaited = nowMs - (this.#refusedAtMs.get(connection) ?? Number.NEGATIVE_INFINITY) > WAITED_MS;
    // The delay is random, so that the clients do not all come back at once.
    const delayMs = hasWaited || count <= limits.undelayedRefusalsMax ? 0 : SECOND_MS * (0.5 + Math.random());
    this.#delay(() => {
      this.#refusedAtMs.set(connection, performance.now());
      send();
    }, Math.round(delayMs));
  }
}
