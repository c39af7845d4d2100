import { handOver, offsetAt } from "@headgate/event-store";
import { OffsetOutOfRange, type PackedBatch } from "@headgate/log";
import { tenantKey } from "@headgate/schemas";
import type { Desk } from "./parts.ts";
import type { HistoryTopic, Page, Shelf } from "./protocol.ts";

type Reader = { readonly batches: AsyncIterator<PackedBatch>; readonly until: number; nextOffset: number };

/** Reads with no group and writes nothing. A thread is given no record of another tenant. */
export function openShelf(desk: Desk, tenant: string, signal: AbortSignal): Omit<Shelf, "noteProgress"> {
  const { log, partition, view } = desk;
  const key = tenantKey(tenant);
  const readers = new Map<HistoryTopic, Reader>();

  async function readerAt(topic: HistoryTopic, from: number, until: number): Promise<Reader> {
    const open = readers.get(topic);
    if (open?.nextOffset === from && open.until === until) return open;
    await open?.batches.return?.();
    const sieve = { key, isFenced: topic === "decisions" };
    const batches = log.readPacked({ topic, partition }, { from, until, signal }, sieve)[Symbol.asyncIterator]();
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
      // Left to this thread's garbage collector, pages would set off a full collection several times a second.
      return handOver({ ...batch, from }, [batch.bytes]);
    } catch (error) {
      if (error instanceof OffsetOutOfRange && from < error.bounds.start) return read(topic, error.bounds.start, until);
      throw error;
    }
  }

  return {
    read,
    bounds: (topic) => log.bounds({ topic, partition }),
    policy: async (version) => view.document(tenant, version),
    lifetimeMs: async (fromMs) => view.lifetimeMs(tenant, fromMs),
    itemLifetimeMs: async () => view.itemLifetimeMs(tenant),
    async startAt(atMs) {
      const found = await offsetAt(log, { topic: "decisions", partition }, atMs, signal);
      // A decision is dated before it is appended, so what was appended before a time was decided before it.
      return { from: found.offset, missingUntilMs: found.isOldest ? found.atMs : atMs, isEarliest: found.isOldest };
    },
  };
}
