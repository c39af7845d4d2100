/** Looks up the arguments of held calls. */

import { readEvent, type Topics } from "@headgate/event-store";
import type { FoundRequest, Request } from "@headgate/schemas";
import { LRUCache } from "lru-cache";

const CACHED_BYTES_MAX = 32 * 1024 * 1024;
const OVERHEAD_BYTES = 1024;

/** A held call's sealed arguments, and its resource if it asked for a capability. */
export type HeldCall = Pick<FoundRequest, "arguments" | "resource">;

export const NOTHING_HELD: HeldCall = { arguments: null, resource: null };

/** Roughly how much memory a held call takes. */
export function bytesOf(call: HeldCall): number {
  return OVERHEAD_BYTES + (call.arguments?.ciphertext.length ?? 0);
}

/** Finds a request's sealed arguments in the event that opened the request. They are stored nowhere else. */
export class HeldCalls {
  readonly #topics: Topics;
  readonly #cache = new LRUCache<string, HeldCall>({ maxSize: CACHED_BYTES_MAX, sizeCalculation: bytesOf });

  constructor(topics: Topics) {
    this.#topics = topics;
  }

  async of(partition: number, { inputOffset }: Request, signal: AbortSignal): Promise<HeldCall> {
    const key = `${partition}/${inputOffset}`;
    const cached = this.#cache.get(key);
    if (cached) return cached;
    const body = (await readEvent(this.#topics, partition, inputOffset, signal))?.body;
    if (body?.kind !== "CallRequested") return NOTHING_HELD;
    const call = { arguments: body.call.arguments, resource: body.call.mint?.resource ?? null };
    this.#cache.set(key, call);
    return call;
  }
}
