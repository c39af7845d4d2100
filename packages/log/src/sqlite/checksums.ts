/** The checksums by which the SQLite log detects damage. */

import { crc32 } from "node:zlib";
import type { Topic } from "@headgate/schemas";

const MODULUS = 2 ** 32;

/** A record's columns, except for its value and its checksums. The headers are JSON. */
export type RecordColumns = {
  readonly offset: number;
  readonly atMs: number;
  readonly bytes: number;
  readonly key: string;
  readonly headers: string | null;
};

/** The checksum of a value alone, for readers that fetch no other column. A tombstone's is 0. */
export function valueChecksum(offset: number, value: Uint8Array | null): number {
  if (value === null) return 0;
  return value.length === 0 ? 1 : crc32(value, offset % MODULUS);
}

/** The checksum of a whole record. `ofValue` is the result of `valueChecksum`. */
export function recordChecksum(topic: Topic, columns: RecordColumns, ofValue: number): number {
  const { offset, atMs, bytes, key, headers } = columns;
  return crc32(`${topic} ${offset} ${atMs} ${bytes} ${headers ?? "{}"} ${key}`, ofValue);
}

/**
 * Adds a record's checksum to its topic's sum. A compacted topic has gaps in its offsets, so a lost record shows only
 * in that sum.
 */
export function addChecksum(sum: number, checksum: number): number {
  return (sum + checksum) % MODULUS;
}

/** The SQL for the checksum of a row of `topics`. */
export const TOPIC_CHECKSUM = "start_offset + end_offset + compacted_until + last_appended_at_ms + records_checksum";
