import type { StoredRecord } from "@headgate/log";

/** The records between two offsets, in one buffer: thousands of small ones would cost more to post than to decode. */
export type Page = {
  readonly from: number;
  readonly nextOffset: number;
  readonly offsets: Float64Array;
  readonly ends: Uint32Array;
  readonly bytes: Uint8Array;
};

export type PageRecord = { readonly offset: number; readonly value: Buffer };

export function pack(records: readonly StoredRecord[], from: number, nextOffset: number): Page {
  const offsets = new Float64Array(records.length);
  const ends = new Uint32Array(records.length);
  const bytes = Buffer.allocUnsafeSlow(records.reduce((sum, { value }) => sum + (value?.length ?? 0), 0));
  let end = 0;
  records.forEach(({ offset, value }, index) => {
    if (value) bytes.set(value, end);
    end += value?.length ?? 0;
    offsets[index] = offset;
    ends[index] = end;
  });
  return { from, nextOffset, offsets, ends, bytes };
}

export function unpack({ offsets, ends, bytes }: Page): PageRecord[] {
  const whole = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return Array.from(offsets, (offset, index) => ({ offset, value: whole.subarray(ends[index - 1] ?? 0, ends[index]) }));
}
