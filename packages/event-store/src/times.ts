/** Finds a place in the log by time. */

import { type LogAccess, OffsetOutOfRange, type Partition } from "@headgate/log";

/** `atMs` is when the record at the offset was appended, and null if there is none. */
export type Found = { readonly offset: number; readonly atMs: number | null; readonly isOldest: boolean };

/** The first offset that was appended at or after a time, or else the partition's end. */
export async function offsetAt(log: LogAccess, at: Partition, atMs: number, signal: AbortSignal): Promise<Found> {
  const { start, end } = await log.bounds(at);
  let [low, high] = [start, end];
  let foundMs: number | null = null;
  // The oldest record first, as a time before all history is the usual case.
  for (let middle = low; low < high; middle = Math.floor((low + high) / 2)) {
    const middleMs = await appendedAt(log, at, middle, signal);
    if (middleMs === null || middleMs < atMs) low = middle + 1;
    else [high, foundMs] = [middle, middleMs];
  }
  return { offset: low, atMs: foundMs, isOldest: low === start };
}

/** When the record was appended, or null if retention has just removed it. */
async function appendedAt(log: LogAccess, at: Partition, offset: number, signal: AbortSignal): Promise<number | null> {
  try {
    for await (const { records } of log.read(at, { from: offset, until: offset + 1, signal })) {
      if (records[0]) return records[0].appendedAtMs;
    }
  } catch (error) {
    if (!(error instanceof OffsetOutOfRange)) throw error;
  }
  signal.throwIfAborted();
  return null;
}
