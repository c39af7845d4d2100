import { randomBytes } from "node:crypto";
import type { EventId } from "@headgate/schemas";

/**
 * Each way by which a tenant's events reach `tool-events` has a sender of its own, because a decider remembers a
 * sender's numbers as ranges, and those stay few only while the numbers arrive in order.
 */
export class EventIds<Way extends string> {
  readonly #latest = new Map<string, EventId>();

  next(tenant: string, way: Way): EventId {
    const key = `${tenant}/${way}`;
    const latest = this.#latest.get(key);
    const id = { sender: latest?.sender ?? randomBytes(9).toString("base64url"), number: (latest?.number ?? 0) + 1 };
    this.#latest.set(key, id);
    return id;
  }
}
