/** The binary layout of a Kafka record batch, which the encoder and the decoder share. */

import crc32c from "crc-32/crc32c.js";

/** Where each field lies in a record batch: https://kafka.apache.org/documentation/#recordbatch */
export const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  recordCount: 57,
  records: 61,
} as const;

export const MAGIC = 2;

// Bits of the attributes.
export const CODEC_MASK = 0x07;
export const LOG_APPEND_TIME = 0x08;
export const TRANSACTIONAL = 0x10;
export const CONTROL = 0x20;

/** Computes a batch's CRC-32C, which covers everything from the attributes on. */
export function checksumOf(batch: Buffer): number {
  return crc32c.buf(batch.subarray(AT.attributes)) >>> 0;
}
