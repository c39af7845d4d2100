/** Decompresses record batches. Headgate never compresses, but a topic's settings or another producer may. */

import { gunzipSync } from "node:zlib";
import { decompress as unzstd } from "fzstd";
import lz4 from "lz4js";
import snappy from "snappyjs";

const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;

/** The decompressors, indexed by the codec number in a batch's attributes. */
const CODECS: readonly ((bytes: Buffer) => Uint8Array)[] = [
  (bytes) => bytes,
  gunzipSync,
  unsnappy,
  lz4.decompress,
  unzstd,
];

export function decompress(codec: number, bytes: Buffer): Buffer {
  const plain = CODECS[codec]?.(bytes);
  if (plain === undefined) throw new Error(`compression codec ${codec} is not gzip, snappy, lz4 or zstd`);
  return Buffer.from(plain.buffer, plain.byteOffset, plain.byteLength);
}

/** Reads both framings of snappy: Java's producers write blocks with lengths, and librdkafka's write one bare block. */
function unsnappy(bytes: Buffer): Buffer {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappy.uncompress(bytes);
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(snappy.uncompress(bytes.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}
