/** Keeps the calls that are waiting for input from their client, so that the client's next request can resume them. */

import type { Consent } from "@headgate/schemas";
import { LRUCache } from "lru-cache";
import { gatewayLimits } from "../../limits.ts";
import { DISCONNECTED } from "./failures.ts";
import type { InputRequest, UpstreamRequest } from "./upstream-request.ts";

/** A call that has asked its client for input. `waiting` is set if an older upstream still has the request open. */
export type PausedCall = {
  readonly consent: Consent;
  readonly round: number;
  readonly requestId: string | number;
  readonly waiting: { readonly pending: UpstreamRequest; readonly inputRequest: InputRequest } | null;
};

/**
 * A conversation's paused calls. Each can be taken only once, so one approval or one unit of a budget pays for only one
 * chain of rounds.
 */
export class PausedCalls {
  readonly #calls = new LRUCache<string, PausedCall>({
    max: gatewayLimits.pausesMax,
    ttl: gatewayLimits.pauseMs,
    ttlAutopurge: true,
    dispose: ({ waiting }, _key, reason) => {
      if (reason !== "delete") waiting?.pending.fail("got no input from the client");
    },
  });

  get size(): number {
    return this.#calls.size;
  }

  put(key: string, paused: PausedCall): void {
    this.#calls.set(key, paused);
  }

  take(key: string): PausedCall | undefined {
    const paused = this.#calls.get(key);
    this.#calls.delete(key);
    return paused;
  }

  /**
   * Ends a request's paused calls. An older client makes all its rounds in one request, so no input can come after it.
   */
  abandon(requestId: string | number): void {
    for (const [key, paused] of [...this.#calls.entries()]) {
      if (paused.requestId === requestId) this.take(key)?.waiting?.pending.fail("got no input from the client");
    }
  }

  clear(): void {
    for (const { waiting } of this.#calls.values()) waiting?.pending.fail(DISCONNECTED);
    this.#calls.clear();
  }
}
