/** A limit on the requests in progress and the bytes of their bodies, shared fairly among tenants and their callers. */
import { limits } from "../limits.ts";
import type { Metrics } from "../metrics.ts";
import { overloaded, type Refusal } from "../refusal.ts";

type Load = { requests: number; bytes: number };

/** The load of the whole front, of one tenant, or of one caller within a tenant. */
type Account = Load & { openPermits: number; readonly children: Map<string, Account> };

/** What one request has taken from a limiter. `countRequest` and `countBytes` give a refusal if a share is used up. */
export type Permit = {
  /** Counts the request itself, unless it is counted already. */
  countRequest(): Refusal | null;
  /** Counts more bytes of its body. */
  countBytes(bytes: number): Refusal | null;
  release(): void;
};

/**
 * Hands out permits. A tenant may take half of the total. A caller, such as a key, may take half of what the tenant's
 * other callers leave free, so it always leaves as much as it takes. Callers can be nested: the agent tokens that one
 * key issued divide that key's share in the same way.
 */
export class RequestLimiter {
  readonly #max: Load;
  readonly #metrics: Metrics;
  readonly #all = newAccount();

  constructor(requestsMax: number, metrics: Metrics, bytesMax: number = limits.bodyBytesInFlightMax) {
    this.#metrics = metrics;
    this.#max = { requests: requestsMax, bytes: bytesMax };
  }

  /** Counts a request, or throws its refusal. `caller` lists the outermost name first, and may be empty. */
  acquire(tenant: string, caller: readonly string[] = []): Permit {
    const permit = this.open(tenant, caller);
    const refusal = permit.countRequest();
    if (!refusal) return permit;
    permit.release();
    throw refusal;
  }

  /** Gives a permit that has taken nothing yet. */
  open(tenant: string, caller: readonly string[]): Permit {
    let inner = this.#all;
    const path = [tenant, ...caller].map((name) => {
      const parent = inner;
      inner = parent.children.get(name) ?? newAccount();
      parent.children.set(name, inner);
      inner.openPermits += 1;
      return { name, parent, account: inner };
    });
    const taken: Load = { requests: 0, bytes: 0 };
    let isReleased = false;

    const add = (unit: keyof Load, amount: number): void => {
      taken[unit] += amount;
      this.#all[unit] += amount;
      for (const { account } of path) account[unit] += amount;
    };
    const take = (unit: keyof Load, amount: number): Refusal | null => {
      // What still arrives after the answer is thrown away, and is not counted.
      if (isReleased) return null;
      let share = this.#max[unit];
      for (const { parent, account } of path) {
        const isTenant = parent === this.#all;
        share = Math.ceil((isTenant ? share : share - (parent[unit] - account[unit])) / 2);
        if (account[unit] + amount > share) return this.#refusal(isTenant ? "tenant" : "caller");
      }
      if (this.#all[unit] + amount > this.#max[unit]) return this.#refusal("server");
      add(unit, amount);
      return null;
    };
    return {
      countRequest: () => (taken.requests > 0 ? null : take("requests", 1)),
      countBytes: (bytes) => take("bytes", bytes),
      release() {
        if (isReleased) return;
        isReleased = true;
        add("requests", -taken.requests);
        add("bytes", -taken.bytes);
        for (const { name, parent, account } of path) {
          account.openPermits -= 1;
          if (account.openPermits === 0) parent.children.delete(name);
        }
      },
    };
  }

  #refusal(whose: "caller" | "tenant" | "server"): Refusal {
    const detail = `This ${whose} has too many requests in flight. Try again.`;
    return whose === "server"
      ? overloaded(this.#metrics, "front_full", 503, detail)
      : overloaded(this.#metrics, "tenant_full", 429, detail);
  }
}

function newAccount(): Account {
  return { requests: 0, bytes: 0, openPermits: 0, children: new Map() };
}
