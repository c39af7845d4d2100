import { type Deferred, failed, rejected } from "./fates.ts";
import type { SendParts } from "./parts.ts";
import type { Fate } from "./port.ts";

/** What a receiver made of one request. `Deferred` stands for this request and for those that would follow it. */
export type Answer =
  | Deferred
  | { readonly kind: "judged"; readonly fates: readonly Fate[] }
  /** It is too large, or holds a bad part, which the receiver may have pointed at. */
  | { readonly kind: "refused"; readonly reason: string; readonly suspect?: number };

export type Batching<Part> = {
  readonly bytesMax: number;
  readonly bytesOf: (part: Part) => number;
  readonly post: (parts: readonly Part[], signal: AbortSignal) => Promise<Answer>;
};

/** Sends parts in order, in requests of a bounded size. A part is rejected only once it has been refused alone. */
export function inBatches<Part>({ bytesMax, bytesOf, post }: Batching<Part>): SendParts<Part> {
  return async (parts, signal) => {
    const waiting = packed(parts, bytesOf, bytesMax);
    const fates: Fate[] = [];
    for (let batch = waiting.shift(); batch; batch = waiting.shift()) {
      const answer = await post(batch, signal).catch(failed);
      if (answer.kind === "deferred") return parts.map((_, place) => fates[place] ?? answer);
      if (answer.kind === "judged") fates.push(...answer.fates);
      else if (batch.length === 1) fates.push(rejected(answer.reason));
      else waiting.unshift(...split(batch, answer.suspect));
    }
    return fates;
  };
}

function packed<Part>(parts: readonly Part[], bytesOf: (part: Part) => number, bytesMax: number): Part[][] {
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
