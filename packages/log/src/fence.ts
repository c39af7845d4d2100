import type { Log, NewRecord, Partition, StoredRecord } from "./port.ts";

export type Landing =
  { readonly kind: "landed" } | { readonly kind: "fenced" } | { readonly kind: "unknown"; readonly cause: unknown };

/**
 * Appends records that count only if the first lands at `offset`. Of several writers that have read to the same
 * offset, at most one lands. After any other outcome the writer must read on from `offset` before it writes again,
 * and should pause for a random time first: strays move the end too, so rivals can fence one another for ever.
 *
 * Strays stay in the log, so on a compacted topic one would displace the record in place that shares its key.
 */
export async function appendAt(
  log: Pick<Log, "append">,
  to: Partition,
  offset: number,
  records: readonly NewRecord[],
): Promise<Landing> {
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

/** False for a stray, which every reader of a fenced partition must ignore. */
export function landedInPlace(record: Pick<StoredRecord, "offset" | "headers">): boolean {
  return record.headers.offset === String(record.offset);
}
