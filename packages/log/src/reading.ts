import type { Batch, Log, Partition, ReadOptions } from "./port.ts";

/** What it takes to look through a log without serving it. */
export type LogReader = Pick<Log, "partitionCount" | "bounds"> & {
  read(from: Partition, span: ReadOptions & { readonly until: number }): AsyncIterable<Batch>;
};
