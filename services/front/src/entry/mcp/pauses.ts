import type { Consent } from "@headgate/schemas";
import { LRUCache } from "lru-cache";
import { gatewayLimits } from "../../limits.ts";
import type { Ask, Exchange } from "./exchange.ts";
import { DISCONNECTED } from "./failures.ts";

/** A call that has asked its client for input. With an exchange, an older upstream is still waiting for it. */
export type Pause = {
  readonly consent: Consent;
  readonly round: number;
  readonly requestId: string | number;
  readonly waiting: { readonly exchange: Exchange; readonly ask: Ask } | null;
};

/** A pause can be taken once, so one approval or one unit of a budget buys one chain of rounds. */
export class Pauses {
  readonly #pauses = new LRUCache<string, Pause>({
    max: gatewayLimits.pausesMax,
    ttl: gatewayLimits.pauseMs,
    ttlAutopurge: true,
    dispose: ({ waiting }, _key, reason) => {
      if (reason !== "delete") waiting?.exchange.fail("got no input from the client");
    },
  });

  get size(): number {
    return this.#pauses.size;
  }

  put(key: string, pause: Pause): void {
    this.#pauses.set(key, pause);
  }

  take(key: string): Pause | undefined {
    const pause = this.#pauses.get(key);
    this.#pauses.delete(key);
    return pause;
  }

  /** For an older client, whose rounds are all one request: once that is over, no input can come. */
  abandon(requestId: string | number): void {
    for (const [key, pause] of [...this.#pauses.entries()]) {
      if (pause.requestId === requestId) this.take(key)?.waiting?.exchange.fail("got no input from the client");
    }
  }

  clear(): void {
    for (const { waiting } of this.#pauses.values()) waiting?.exchange.fail(DISCONNECTED);
    this.#pauses.clear();
  }
}
