/**
 * Fencing by offset, which lets only one of several writers commit, with no lock. Each record names the offset at which
 * it should land, and counts only if it landed there.
 */

import type { Log, NewRecord, Partition, StoredRecord } from "./port.ts";

/** Whether the records landed in place, landed elsewhere because another writer came first, or may have done either. */
export type FencedAppendResult =
  { readonly kind: "landed" } | { readonly kind: "fenced" } | { readonly kind: "unknown"; readonly cause: unknown };

/**
 * Appends records that count only if the first lands at `offset`. Of several writers that have read to the same offset,
 * at most one succeeds. After any other outcome the writer must read on from `offset` before it writes again. It should
 * also wait for a random time first: misplaced records move the end too, so two writers could otherwise fence each
 * other for ever. Misplaced records stay in the log, so do not use this on a compacted topic, where one would displace
 * the valid record with the same key.
 */
export async function appendAt(
  log: Pick<Log, "append">,
  to: Partition,
  offset: number,
  records: readonly NewRecord[],
): Promise<FencedAppendResult> {
  const stamped = records.map(({ key, value, headers }, index) => ({
    key,
    value,
    headers: { ...headers, offset: String(offset + index) },
  }));
  try {
    return (await log.append(to, stamped)) === offset ? { kind: "landed" } : { kind: "fenced" };
  } catch (cause) {
    return { kind: "unknown", cause };
  }
}

/**
 * Whether a record from `appendAt` is at the offset that it names. Every reader of a fenced partition must skip the
 * records that are not.
 */
export function landedInPlace(record: Pick<StoredRecord, "offset" | "headers">): boolean {
  return record.headers.offset === String(record.offset);
}
