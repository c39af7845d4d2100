/** Lets the worker thread use the main thread's log. This file has both ends of the connection. */

import { once } from "node:events";
import {
  type Batch,
  type Bounds,
  type Claim,
  type LogAccess,
  type NewRecord,
  OffsetOutOfRange,
  type Partition,
  type ReadOptions,
} from "@headgate/log";
import type { Topic } from "@headgate/schemas";

/** The result of one read. An error loses its class between threads, so `OffsetOutOfRange` is sent as a value. */
type PullResult = Batch | { readonly outOfRange: Bounds } | null;

/** The calls that the worker thread can make while it serves a partition. The thread chooses its readers' numbers. */
export type LogRpc = {
  append(to: Partition, records: readonly NewRecord[]): Promise<number>;
  bounds(of: Partition): Promise<Bounds>;
  open(reader: number, at: Partition, range: Omit<ReadOptions, "signal">): Promise<void>;
  /** Returns the reader's next batch, or null once it has ended. */
  pull(reader: number): Promise<PullResult>;
  close(reader: number): Promise<void>;
  committed(): Promise<number | null>;
  commit(nextOffset: number): Promise<void>;
  /** Resolves when the partition is revoked. The log can still be used until the thread's task ends. */
  revoked(): Promise<void>;
};

type Reader = { readonly batches: AsyncIterator<Batch>; readonly ending: AbortController };

/** Serves the log and a claim to the worker thread. `end` closes any readers that the thread left open. */
export function serveLog(log: LogAccess, claim: Claim): { readonly rpc: LogRpc; end(): Promise<void> } {
  const readers = new Map<number, Reader>();

  async function close(number: number): Promise<void> {
    const reader = readers.get(number);
    readers.delete(number);
    reader?.ending.abort();
    await reader?.batches.return?.();
  }

  const rpc: LogRpc = {
    append: (to, records) => log.append(to, records.map(withBuffer)),
    bounds: (of) => log.bounds(of),
    async open(number, at, range) {
      const ending = new AbortController();
      const batches = log.read(at, { ...range, signal: ending.signal })[Symbol.asyncIterator]();
      readers.set(number, { batches, ending });
    },
    async pull(number) {
      try {
        const next = await readers.get(number)?.batches.next();
        return !next || next.done ? null : next.value;
      } catch (error) {
        if (error instanceof OffsetOutOfRange) return { outOfRange: error.bounds };
        throw error;
      }
    },
    close,
    committed: () => claim.committed(),
    commit: async (nextOffset) => claim.commit(nextOffset),
    revoked: async () => void (claim.signal.aborted || (await once(claim.signal, "abort"))),
  };
  return { rpc, end: async () => void (await Promise.all([...readers.keys()].map(close))) };
}

let lastReader = 0;

/** Gives the worker thread a log that forwards every call to the main thread. */
export function createLogProxy(rpc: LogRpc, partitionCounts: ReadonlyMap<Topic, number>): LogAccess {
  async function* read(at: Partition, { signal, ...range }: ReadOptions): AsyncIterable<Batch> {
    if (signal.aborted) return;
    const reader = ++lastReader;
    // Closing fails only when the port has closed, which also closes the reader.
    const close = (): void => void rpc.close(reader).catch(() => {});
    signal.addEventListener("abort", close);
    try {
      await rpc.open(reader, at, range);
      for (let offset = range.from; ; ) {
        const pulled = await rpc.pull(reader);
        if (pulled === null || signal.aborted) return;
        if ("outOfRange" in pulled) throw new OffsetOutOfRange(at, offset, pulled.outOfRange);
        offset = pulled.nextOffset;
        yield { records: pulled.records.map(withBuffer), nextOffset: offset };
      }
    } finally {
      signal.removeEventListener("abort", close);
      close();
    }
  }
  return {
    partitionCount: (topic) => partitionCounts.get(topic) ?? 0,
    append: (to, records) => rpc.append(to, records),
    bounds: (of) => rpc.bounds(of),
    read,
  };
}

/** Restores a Buffer, which arrives through a port as a plain Uint8Array. */
function withBuffer<Sent extends { readonly value: Uint8Array | null }>(record: Sent) {
  const { value } = record;
  return { ...record, value: value && Buffer.from(value.buffer, value.byteOffset, value.length) };
}
