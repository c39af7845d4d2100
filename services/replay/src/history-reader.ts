/** Serves a worker thread's reads of one tenant's history from the log. */

import { markTransferred } from "@headgate/common/thread-rpc";
import { offsetAt } from "@headgate/event-store";
import { OffsetOutOfRange, type PackedBatch } from "@headgate/log";
import { tenantKey } from "@headgate/schemas";
import type { PartitionContext } from "./context.ts";
import type { HistoryReader, HistoryTopic, Page } from "./protocol.ts";

type OpenRead = { readonly batches: AsyncIterator<PackedBatch>; readonly until: number; nextOffset: number };

/** Opens a reader that joins no consumer group and writes nothing. It gives a thread no record of another tenant. */
export function openHistoryReader(
  context: PartitionContext,
  tenant: string,
  signal: AbortSignal,
): Omit<HistoryReader, "noteProgress"> {
  const { log, partition, policies } = context;
  const key = tenantKey(tenant);
  const readers = new Map<HistoryTopic, OpenRead>();

  async function readerAt(topic: HistoryTopic, from: number, until: number): Promise<OpenRead> {
    const open = readers.get(topic);
    if (open?.nextOffset === from && open.until === until) return open;
    await open?.batches.return?.();
    const filter = { key, isFenced: topic === "decisions" };
    const batches = log.readPacked({ topic, partition }, { from, until, signal }, filter)[Symbol.asyncIterator]();
    const reader = { batches, until, nextOffset: from };
    readers.set(topic, reader);
    return reader;
  }

  async function read(topic: HistoryTopic, from: number, until: number): Promise<Page> {
    if (from >= until)
      return { from, nextOffset: from, offsets: new Float64Array(), ends: new Uint32Array(), bytes: new Uint8Array() };
    const reader = await readerAt(topic, from, until);
    try {
      const { done, value: batch } = await reader.batches.next();
      if (done) throw signal.reason;
      reader.nextOffset = batch.nextOffset;
      if (batch.nextOffset >= until) await reader.batches.return?.();
      // The page's memory is transferred. If it were left to this thread's garbage collector, pages would cause a full
      // collection several times a second.
      return markTransferred({ ...batch, from }, [batch.bytes]);
    } catch (error) {
      if (error instanceof OffsetOutOfRange && from < error.bounds.start) return read(topic, error.bounds.start, until);
      throw error;
    }
  }

  return {
    read,
    bounds: (topic) => log.bounds({ topic, partition }),
    policy: async (version) => policies.document(tenant, version),
    lifetimeMs: async (fromMs) => policies.lifetimeMs(tenant, fromMs),
    itemLifetimeMs: async () => policies.itemLifetimeMs(tenant),
    async startAt(atMs) {
      const found = await offsetAt(log, { topic: "decisions", partition }, atMs, signal);
      // A decision is dated before it is appended, so what was appended before a time was decided before it.
      return { from: found.offset, missingUntilMs: found.isOldest ? found.atMs : atMs, isEarliest: found.isOldest };
    },
  };
}
