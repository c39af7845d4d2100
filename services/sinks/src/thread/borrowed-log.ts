import { type Batch, type LogAccess, OffsetOutOfRange, type Partition, pause, type ReadOptions } from "@headgate/log";
import type { Topic } from "@headgate/schemas";
import { asBuffer, type Holding } from "../protocol.ts";

/** A reader that has caught up with `decisions` lets them gather, so that the service's thread is seldom called on. */
const GATHER_MS = 25;
const GATHERED_RECORDS_MIN = 256;

let readers = 0;

export function borrowLog(holding: Holding, partitionCounts: ReadonlyMap<Topic, number>): LogAccess {
  async function* read(at: Partition, { from, until, signal }: ReadOptions): AsyncIterable<Batch> {
    if (signal.aborted) return;
    const reader = ++readers;
    // It fails only when the port has closed, and then the reader has too.
    const close = (): void => void holding.close(reader).catch(() => {});
    signal.addEventListener("abort", close);
    try {
      await holding.open(reader, at, from, until);
      for (let offset = from; ; ) {
        const pulled = await holding.pull(reader);
        if (pulled === null || signal.aborted) return;
        if ("outOfRange" in pulled) throw new OffsetOutOfRange(at, offset, pulled.outOfRange);
        offset = pulled.nextOffset;
        const records = pulled.records.map((record) => ({ ...record, value: asBuffer(record.value) }));
        yield { records, nextOffset: offset };
        const isFollowing = at.topic === "decisions" && until === undefined;
        if (isFollowing && records.length < GATHERED_RECORDS_MIN) await pause(GATHER_MS, signal);
      }
    } finally {
      signal.removeEventListener("abort", close);
      close();
    }
  }
  return {
    partitionCount: (topic) => partitionCounts.get(topic) ?? 0,
    append: (to, records) => holding.append(to, records),
    bounds: (of) => holding.bounds(of),
    read,
  };
}
