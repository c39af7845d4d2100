/** The checks of arguments that both implementations of the log make. */

import { APPEND_BYTES_MAX, type Log, type NewRecord, type Partition } from "./port.ts";

type Counts = Pick<Log, "partitionCount">;

/** Names a partition in messages, as `decisions[0]`. */
export function nameOf({ topic, partition }: Partition): string {
  return `${topic}[${partition}]`;
}

export function logClosed(): Error {
  return new Error("the log is closed");
}

/** The size of a record, as it counts against APPEND_BYTES_MAX. */
export function recordBytes({ key, value, headers }: NewRecord): number {
  let bytes = Buffer.byteLength(key) + (value?.length ?? 0);
  if (headers === undefined) return bytes;
  for (const [name, text] of Object.entries(headers)) bytes += Buffer.byteLength(name) + Buffer.byteLength(text);
  return bytes;
}

export function checkPartition(log: Counts, at: Partition): void {
  const count = log.partitionCount(at.topic);
  if (!Number.isInteger(at.partition) || at.partition < 0 || at.partition >= count) {
    throw new RangeError(`there is no ${nameOf(at)}: its partitions are 0 to ${count - 1}`);
  }
}

export function checkBytes(to: Partition, bytes: number): void {
  if (bytes > APPEND_BYTES_MAX) {
    throw new RangeError(`an append to ${nameOf(to)} may carry ${APPEND_BYTES_MAX} bytes, and this one has ${bytes}`);
  }
}

export function checkAppend(log: Counts, to: Partition, records: readonly NewRecord[]): void {
  checkPartition(log, to);
  if (records.length === 0) throw new RangeError(`an append to ${nameOf(to)} needs at least one record`);
  let bytes = 0;
  for (const record of records) bytes += recordBytes(record);
  checkBytes(to, bytes);
}
