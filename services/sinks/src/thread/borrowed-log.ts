import { type Batch, type LogAccess, OffsetOutOfRange, type Partition, type ReadOptions } from "@headgate/log";
import type { Topic } from "@headgate/schemas";
import { asBuffer, type Holding } from "../protocol.ts";

let readers = 0;

export function borrowLog(holding: Holding, partitionCounts: ReadonlyMap<Topic, number>): LogAccess {
  async function* read(at: Partition, { signal, ...range }: ReadOptions): AsyncIterable<Batch> {
    if (signal.aborted) return;
    const reader = ++readers;
    // It fails only when the port has closed, and then the reader has too.
    const close = (): void => void holding.close(reader).catch(() => {});
    signal.addEventListener("abort", close);
    try {
      await holding.open(reader, at, range);
      for (let offset = range.from; ; ) {
        const pulled = await holding.pull(reader);
        if (pulled === null || signal.aborted) return;
        if ("outOfRange" in pulled) throw new OffsetOutOfRange(at, offset, pulled.outOfRange);
        offset = pulled.nextOffset;
        const records = pulled.records.map((record) => ({ ...record, value: asBuffer(record.value) }));
        yield { records, nextOffset: offset };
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
