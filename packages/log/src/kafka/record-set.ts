/** Decodes the record batches of a fetch, checks their CRCs, and leaves out what was not committed. */

import { messageOf } from "@headgate/common/errors";
import Decoder from "kafkajs/src/protocol/decoder.js";
import type { Batch, StoredRecord } from "../port.ts";
import { AT, CODEC_MASK, CONTROL, checksumOf, LOG_APPEND_TIME, MAGIC, TRANSACTIONAL } from "./batch-layout.ts";
import { decompress } from "./codecs.ts";

export type AbortedTransaction = { readonly producerId: bigint; readonly firstOffset: number };

/**
 * The encoded batches that one fetch returned, with the transactions among them that were aborted. The last batch may
 * be cut short.
 */
export type RecordSet = { readonly bytes: Buffer; readonly aborted: readonly AbortedTransaction[] };

/** A batch fails its CRC, or has a format or a codec that cannot be read. */
export class UnreadableBatch extends Error {}

/**
 * Decodes the committed records from the offset `from` on. The next offset comes from the batches' headers, so it moves
 * past batches that have nothing to deliver. Decoding stops before a batch that cannot be read, and throws if that
 * batch is the first.
 */
export function decodeRecordSet({ bytes, aborted }: RecordSet, from: number): Batch {
  const isCommittedData = createCommittedFilter(aborted);
  const records: StoredRecord[] = [];
  let nextOffset = from;
  for (const batch of wholeBatches(bytes)) {
    try {
      checkIntact(batch);
      if (isCommittedData(batch)) {
        for (const record of decodeRecords(batch)) if (record.offset >= from) records.push(record);
      }
    } catch (cause) {
      if (nextOffset > from) break;
      throw new UnreadableBatch(messageOf(cause), { cause });
    }
    nextOffset = Math.max(nextOffset, lastOffsetOf(batch) + 1);
  }
  return { records, nextOffset };
}

function* wholeBatches(bytes: Buffer): Iterable<Buffer> {
  for (let start = 0; start + AT.records <= bytes.length; ) {
    const end = start + AT.leaderEpoch + bytes.readUInt32BE(start + AT.length);
    if (end > bytes.length) return;
    yield bytes.subarray(start, end);
    start = end;
  }
}

function checkIntact(batch: Buffer): void {
  const magic = batch.readInt8(AT.magic);
  if (magic !== MAGIC) throw new Error(`the batch is in message format ${magic}, and only ${MAGIC} is read`);
  if (checksumOf(batch) !== batch.readUInt32BE(AT.crc)) throw new Error("the batch fails its CRC");
}

function lastOffsetOf(batch: Buffer): number {
  return Number(batch.readBigInt64BE(AT.baseOffset)) + batch.readInt32BE(AT.lastOffsetDelta);
}

/**
 * Makes a test that passes committed data, and fails transaction markers and aborted batches. The test must be called
 * on every batch, in order.
 */
function createCommittedFilter(aborted: readonly AbortedTransaction[]): (batch: Buffer) => boolean {
  // The broker lists aborted transactions in the order in which they ended. Sort them so that the next to begin is
  // last.
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<bigint>();
  return (batch) => {
    const attributes = batch.readInt16BE(AT.attributes);
    if ((attributes & (TRANSACTIONAL | CONTROL)) === 0) return true;
    const lastOffset = lastOffsetOf(batch);
    for (let next = ahead.at(-1); next !== undefined && next.firstOffset <= lastOffset; next = ahead.at(-1)) {
      aborting.add(next.producerId);
      ahead.pop();
    }
    const producerId = batch.readBigInt64BE(AT.producerId);
    if ((attributes & CONTROL) === 0) return !aborting.has(producerId);
    // A producer has one transaction open at a time, so its next marker ends the aborted one.
    aborting.delete(producerId);
    return false;
  };
}

function decodeRecords(batch: Buffer): StoredRecord[] {
  const count = batch.readInt32BE(AT.recordCount);
  if (count === 0) return [];
  const attributes = batch.readInt16BE(AT.attributes);
  const baseOffset = Number(batch.readBigInt64BE(AT.baseOffset));
  const onLogClock = (attributes & LOG_APPEND_TIME) !== 0;
  const timestamp = Number(batch.readBigInt64BE(onLogClock ? AT.maxTimestamp : AT.baseTimestamp));
  const decoder = new Decoder(decompress(attributes & CODEC_MASK, batch.subarray(AT.records)));

  const records: StoredRecord[] = [];
  while (records.length < count) {
    decoder.readVarInt(); // length
    decoder.forward(1); // attributes
    let appendedAtMs = timestamp;
    // The sender's time is skipped as a varint, which has the same form as a varlong and costs no BigInt.
    if (onLogClock) decoder.readVarInt();
    else appendedAtMs += decoder.readVarLong().toNumber();
    const offset = baseOffset + decoder.readVarInt();
    const key = decoder.readVarIntString() ?? "";
    const value = decoder.readVarIntBytes();
    const headers: Record<string, string> = {};
    for (let left = decoder.readVarInt(); left > 0; left--) {
      headers[decoder.readVarIntString() ?? ""] = decoder.readVarIntString() ?? "";
    }
    records.push({ offset, appendedAtMs, key, value, headers });
  }
  return records;
}
