import type { Bounds, Log, NewRecord, Partition, ReadOptions } from "./port.ts";

/** What it takes to look through a log that is not being served. */
export type LogReader = Pick<Log, "partitionCount"> & {
  bounds(of: Partition): Promise<Bounds>;
  read(from: Partition, options: Required<ReadOptions>): AsyncIterable<{ readonly records: readonly NewRecord[] }>;
};
