import type { Bounds, Log, NewRecord, Partition, ReadOptions } from "./port.ts";

type Span = ReadOptions & { readonly until: number };

/** What it takes to look through a log that is not being served. */
export type LogReader = Pick<Log, "partitionCount"> & {
  bounds(of: Partition): Promise<Bounds>;
  read(from: Partition, span: Span): AsyncIterable<{ readonly records: readonly NewRecord[] }>;
};
