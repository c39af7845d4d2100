/** Splits events into parts, such as documents, and packs parts into requests of a bounded size. */

import type { AuditEvent } from "@headgate/audit";
import {
  DELIVERED,
  type Deferred,
  type DeliveryResult,
  deferredByError,
  rejected,
  type Transport,
} from "./transport.ts";

/** Sends parts, and returns a result for each, in order. */
type SendParts<Part> = (parts: readonly Part[], signal: AbortSignal) => Promise<readonly DeliveryResult[]>;

const FAILURES_BY_PRECEDENCE = ["deferred", "rejected"] as const;

/**
 * Returns a transport's `send`, which sends each event as its parts. An event is delivered only when all of its parts
 * are.
 */
export function sendInParts<Part>(
  partsOf: (event: AuditEvent) => readonly Part[],
  send: SendParts<Part>,
): Transport["send"] {
  // The delivered parts of deferred events. Without this set, every retry would send them again.
  let arrived = new Set<string>();
  return async (events, signal) => {
    const groups = events.map((event) => partsOf(event).map((part, index) => ({ part, key: `${event.id} ${index}` })));
    const due = groups.flat().filter(({ key }) => !arrived.has(key));
    const parts = due.map(({ part }) => part);
    const results = parts.length > 0 ? await send(parts, signal) : [];
    if (results.length !== due.length) throw new Error(`${results.length} results for ${due.length} parts`);

    const resultOf = new Map(due.map((entry, index) => [entry, results[index]]));
    arrived = new Set();
    return groups.map((group) => {
      const own = group.map((entry) => resultOf.get(entry) ?? DELIVERED);
      const result = FAILURES_BY_PRECEDENCE.flatMap((kind) => own.filter((one) => one.kind === kind))[0] ?? DELIVERED;
      for (const [index, { key }] of group.entries()) {
        if (result.kind === "deferred" && own[index]?.kind === "delivered") arrived.add(key);
      }
      return result;
    });
  };
}

/** The result of one request. `Deferred` applies to this request and to those that would have followed it. */
export type BatchResult =
  | Deferred
  | { readonly kind: "processed"; readonly results: readonly DeliveryResult[] }
  /** The request is too large or contains a bad part. `suspect` is that part's index, if the receiver gave one. */
  | { readonly kind: "refused"; readonly reason: string; readonly suspect?: number };

export type Batching<Part> = {
  readonly bytesMax: number;
  readonly bytesOf: (part: Part) => number;
  readonly post: (parts: readonly Part[], signal: AbortSignal) => Promise<BatchResult>;
};

/**
 * Returns a function that sends parts in order, in requests of a bounded size. A refused request is split and sent
 * again, so a part is rejected only once it has been refused alone.
 */
export function sendInBatches<Part>({ bytesMax, bytesOf, post }: Batching<Part>): SendParts<Part> {
  return async (parts, signal) => {
    const waiting = packBatches(parts, bytesOf, bytesMax);
    const results: DeliveryResult[] = [];
    for (let batch = waiting.shift(); batch; batch = waiting.shift()) {
      const answer = await post(batch, signal).catch(deferredByError);
      if (answer.kind === "deferred") return parts.map((_, index) => results[index] ?? answer);
      if (answer.kind === "processed") results.push(...answer.results);
      else if (batch.length === 1) results.push(rejected(answer.reason));
      else waiting.unshift(...split(batch, answer.suspect));
    }
    return results;
  };
}

function packBatches<Part>(parts: readonly Part[], bytesOf: (part: Part) => number, bytesMax: number): Part[][] {
  const batches: Part[][] = [];
  let room = 0;
  for (const part of parts) {
    const bytes = bytesOf(part);
    if (bytes > room || batches.length === 0) {
      batches.push([]);
      room = bytesMax;
    }
    batches.at(-1)?.push(part);
    room -= bytes;
  }
  return batches;
}

function split<Part>(batch: readonly Part[], suspect = -1): Part[][] {
  const half = Math.ceil(batch.length / 2);
  const [from, to] = suspect >= 0 && suspect < batch.length ? [suspect, suspect + 1] : [half, half];
  return [batch.slice(0, from), batch.slice(from, to), batch.slice(to)].filter((piece) => piece.length > 0);
}
