import { landedInPlace } from "./fence.ts";
import type { Batch, PackedBatch, Sieve } from "./port.ts";

export function pack({ records, nextOffset }: Batch, { key, isFenced }: Sieve): PackedBatch {
  const kept = records.filter((record) => record.key === key && (!isFenced || landedInPlace(record)));
  const offsets = new Float64Array(kept.length);
  const ends = new Uint32Array(kept.length);
  const bytes = Buffer.allocUnsafeSlow(kept.reduce((sum, { value }) => sum + (value?.length ?? 0), 0));
  let end = 0;
  kept.forEach(({ offset, value }, index) => {
    if (value) bytes.set(value, end);
    end += value?.length ?? 0;
    offsets[index] = offset;
    ends[index] = end;
  });
  return { offsets, ends, bytes, nextOffset };
}
