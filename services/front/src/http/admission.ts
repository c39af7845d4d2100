import { limits } from "../limits.ts";
import { Refusal } from "../refusal.ts";

type Load = { requests: number; bytes: number };

/** Bounds the requests in hand. A tenant may take half of the room, so that its flood leaves some for the others. */
export class Admission {
  readonly #requestsMax: number;
  readonly #all: Load = { requests: 0, bytes: 0 };
  readonly #byTenant = new Map<string, Load>();

  constructor(requestsMax: number) {
    this.#requestsMax = requestsMax;
  }

  /** Gives the function that frees the request's room again. */
  admit(tenant: string, bytes: number): () => void {
    const own = this.#byTenant.get(tenant) ?? { requests: 0, bytes: 0 };
    this.#byTenant.set(tenant, own);
    if (!this.#fits(own, bytes, 0.5)) throw new Refusal(429, "This tenant has too many requests in flight. Try again.");
    if (!this.#fits(this.#all, bytes, 1))
      throw new Refusal(503, "This server has too many requests in flight. Try again.");
    const count = (sign: number): void => {
      for (const load of [own, this.#all]) {
        load.requests += sign;
        load.bytes += sign * bytes;
      }
    };
    count(1);
    return () => count(-1);
  }

  #fits(load: Load, bytes: number, share: number): boolean {
    return load.requests < share * this.#requestsMax && load.bytes + bytes <= share * limits.bodyBytesInFlightMax;
  }
}
