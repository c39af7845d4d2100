import type { AuditEvent } from "@headgate/audit";
import { DELIVERED } from "./fates.ts";
import type { Fate, Transport } from "./port.ts";

/** Gives a fate for each part, in order. */
export type SendParts<Part> = (parts: readonly Part[], signal: AbortSignal) => Promise<readonly Fate[]>;

const UNSETTLED_FIRST = ["deferred", "rejected"] as const;

/** Sends events as their parts, such as documents. An event is delivered only when all of its parts are. */
export function inParts<Part>(
  partsOf: (event: AuditEvent) => readonly Part[],
  send: SendParts<Part>,
): Transport["send"] {
  // Without this, an event that waits for one part would repeat its others at every try.
  let arrived = new Set<string>();
  return async (events, signal) => {
    const groups = events.map((event) => partsOf(event).map((part, place) => ({ part, key: `${event.id} ${place}` })));
    const due = groups.flat().filter(({ key }) => !arrived.has(key));
    const parts = due.map(({ part }) => part);
    const fates = parts.length > 0 ? await send(parts, signal) : [];
    if (fates.length !== due.length) throw new Error(`${fates.length} fates for ${due.length} parts`);

    const fateOf = new Map(due.map((entry, place) => [entry, fates[place]]));
    arrived = new Set();
    return groups.map((group) => {
      const own = group.map((entry) => fateOf.get(entry) ?? DELIVERED);
      const fate = UNSETTLED_FIRST.flatMap((kind) => own.filter((one) => one.kind === kind))[0] ?? DELIVERED;
      for (const [place, { key }] of group.entries()) {
        if (fate.kind === "deferred" && own[place]?.kind === "delivered") arrived.add(key);
      }
      return fate;
    });
  };
}
