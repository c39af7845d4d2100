import { limits } from "../limits.ts";
import type { Metrics } from "../metrics.ts";
import { overloaded, type Refusal } from "../refusal.ts";

type Load = { requests: number; bytes: number };

/** What one request has taken. */
export type Room = {
  /** Takes more, or gives the reason why it cannot. */
  grow(bytes: number): Refusal | null;
  release(): void;
};

/** Bounds the requests in hand. A tenant may take half of the room, so that its flood leaves some for the others. */
export class Admission {
  readonly #requestsMax: number;
  readonly #metrics: Metrics;
  readonly #all: Load = { requests: 0, bytes: 0 };
  readonly #byTenant = new Map<string, Load>();

  constructor(requestsMax: number, metrics: Metrics) {
    this.#metrics = metrics;
    this.#requestsMax = requestsMax;
  }

  admit(tenant: string, bytes: number): Room {
    const own = this.#byTenant.get(tenant) ?? { requests: 0, bytes: 0 };
    this.#byTenant.set(tenant, own);
    const taken: Load = { requests: 0, bytes: 0 };
    const add = ({ requests, bytes }: Load): void => {
      for (const load of [own, this.#all, taken]) {
        load.requests += requests;
        load.bytes += bytes;
      }
    };
    const take = (more: Load): Refusal | null => {
      if (!this.#fits(own, more, 0.5))
        return overloaded(this.#metrics, "tenant_full", 429, "This tenant has too many requests in flight. Try again.");
      if (!this.#fits(this.#all, more, 1))
        return overloaded(this.#metrics, "front_full", 503, "This server has too many requests in flight. Try again.");
      add(more);
      return null;
    };
    const refusal = take({ requests: 1, bytes });
    if (refusal) throw refusal;
    return {
      // What still arrives after the answer is thrown away, and takes no room.
      grow: (bytes) => (taken.requests === 0 ? null : take({ requests: 0, bytes })),
      release: () => add({ requests: -taken.requests, bytes: -taken.bytes }),
    };
  }

  #fits(load: Load, more: Load, share: number): boolean {
    return (
      load.requests + more.requests <= Math.ceil(share * this.#requestsMax) &&
      load.bytes + more.bytes <= share * limits.bodyBytesInFlightMax
    );
  }
}
