/** Makes the ids by which the decider recognises an event that is delivered twice. */

import { randomBytes } from "node:crypto";
import type { EventId } from "@headgate/schemas";

/**
 * Numbers a process's events. Each channel by which a tenant's events reach `tool-events` has a sender name of its own.
 * The decider remembers a sender's numbers as ranges, and those stay few only while the numbers arrive in order.
 */
export class EventIds<Channel extends string> {
  readonly #latest = new Map<string, EventId>();

  next(tenant: string, channel: Channel): EventId {
    const key = `${tenant}/${channel}`;
    const latest = this.#latest.get(key);
    const id = { sender: latest?.sender ?? randomBytes(9).toString("base64url"), number: (latest?.number ?? 0) + 1 };
    this.#latest.set(key, id);
    return id;
  }
}
