import { crc32 } from "node:zlib";
import type { Topic } from "@headgate/schemas";

const MODULUS = 2 ** 32;

/** A record's columns, but for its value and its checksums. The headers are JSON. */
export type Envelope = {
  readonly offset: number;
  readonly atMs: number;
  readonly bytes: number;
  readonly key: string;
  readonly headers: string | null;
};

/** A value has a checksum of its own, for the readers that fetch nothing else. A tombstone's is 0. */
export function valueChecksum(offset: number, value: Uint8Array | null): number {
  if (value === null) return 0;
  return value.length === 0 ? 1 : crc32(value, offset % MODULUS);
}

export function recordChecksum(topic: Topic, { offset, atMs, bytes, key, headers }: Envelope, ofValue: number): number {
  return crc32(`${topic} ${offset} ${atMs} ${bytes} ${headers ?? "{}"} ${key}`, ofValue);
}

/** A compacted topic has gaps, so a lost record shows only in the sum of the checksums of all its records. */
export function addChecksum(sum: number, checksum: number): number {
  return (sum + checksum) % MODULUS;
}

/** The SQL for the checksum of a row of `topics`. */
export const TOPIC_CHECKSUM = "start_offset + end_offset + compacted_until + last_appended_at_ms + records_checksum";
