/** Encodes records as a Kafka record batch. */

import type { NewRecord } from "../port.ts";
import { AT, checksumOf, MAGIC } from "./batch-layout.ts";

type Field = string | Buffer | null;

/**
 * Encodes one uncompressed batch, with no producer id, into a single buffer. kafkajs's own encoder allocates a buffer
 * for every record, header and varint, which made it the log's largest cost for each call.
 */
export function encodeBatch(records: readonly NewRecord[], nowMs: number): Buffer {
  const sized = records.map(({ key, value, headers = {} }, offsetDelta) => {
    const pairs = Object.entries(headers);
    let size = 2 + varintBytes(offsetDelta) + fieldBytes(key) + fieldBytes(value) + varintBytes(pairs.length);
    for (const [name, text] of pairs) size += fieldBytes(name) + fieldBytes(text);
    return { size, offsetDelta, key, value, pairs };
  });
  const batch = Buffer.allocUnsafe(sized.reduce<number>((sum, { size }) => sum + varintBytes(size) + size, AT.records));

  let at: number = AT.records;
  for (const { size, offsetDelta, key, value, pairs } of sized) {
    at = writeVarint(batch, at, size);
    at = batch.writeInt16BE(0, at); // attributes and timestamp delta
    at = writeVarint(batch, at, offsetDelta);
    at = writeField(batch, writeField(batch, at, key), value);
    at = writeVarint(batch, at, pairs.length);
    for (const [name, text] of pairs) at = writeField(batch, writeField(batch, at, name), text);
  }

  batch.fill(0, 0, AT.records);
  batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
  batch.writeInt8(MAGIC, AT.magic);
  batch.writeInt32BE(records.length - 1, AT.lastOffsetDelta);
  batch.writeBigInt64BE(BigInt(nowMs), AT.baseTimestamp);
  batch.writeBigInt64BE(BigInt(nowMs), AT.maxTimestamp);
  batch.fill(0xff, AT.producerId, AT.recordCount); // -1 for the producer's id, epoch and sequence
  batch.writeInt32BE(records.length, AT.recordCount);
  batch.writeUInt32BE(checksumOf(batch), AT.crc);
  return batch;
}

function zigzag(value: number): number {
  return ((value << 1) ^ (value >> 31)) >>> 0;
}

function varintBytes(value: number): number {
  return Math.ceil((32 - Math.clz32(zigzag(value) | 1)) / 7);
}

function fieldBytes(field: Field): number {
  if (field === null) return varintBytes(-1);
  const length = Buffer.byteLength(field);
  return varintBytes(length) + length;
}

function writeVarint(batch: Buffer, start: number, value: number): number {
  let at = start;
  let rest = zigzag(value);
  for (; rest > 0x7f; rest >>>= 7) batch[at++] = (rest & 0x7f) | 0x80;
  batch[at] = rest;
  return at + 1;
}

function writeField(batch: Buffer, start: number, field: Field): number {
  if (field === null) return writeVarint(batch, start, -1);
  const at = writeVarint(batch, start, Buffer.byteLength(field));
  return at + (typeof field === "string" ? batch.write(field, at) : field.copy(batch, at));
}
