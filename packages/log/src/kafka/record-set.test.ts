import fc from "fast-check";
import Decoder from "kafkajs/src/protocol/decoder.js";
import crc32C from "kafkajs/src/protocol/recordBatch/crc32C/crc32C.js";
import decodeWithKafkajs from "kafkajs/src/protocol/recordBatch/v0/decoder.js";
import snappy from "snappyjs";
import { expect, test } from "vitest";
import { range, record, texts } from "../testing/records.ts";
import { AT } from "./batch-layout.ts";
import { decompress } from "./codecs.ts";
import { encodeBatch } from "./record-batch.ts";
import { decodeRecordSet } from "./record-set.ts";

const text = fc.string({ unit: "grapheme", size: "medium" });
const newRecord = fc.record(
  {
    key: text,
    value: fc.option(fc.constantFrom(0, 1, 63, 64, 8191, 8192).map((size) => Buffer.alloc(size, size % 251))),
    headers: fc.dictionary(
      text.map((name) => `h${name}`),
      text,
      { maxKeys: 2, noNullPrototype: true },
    ),
  },
  { noNullPrototype: true },
);

test("a batch that we encode reads the same through kafkajs's decoder and through ours", async () => {
  const property = fc.asyncProperty(fc.array(newRecord, { minLength: 1, maxLength: 4 }), async (records) => {
    const bytes = encodeBatch(records, 1234);
    const expected = records.map((fields, offset) => ({ ...fields, offset, appendedAtMs: 1234 }));
    expect(decodeRecordSet({ bytes, aborted: [] }, 0)).toStrictEqual({ records: expected, nextOffset: records.length });

    const theirs = (await decodeWithKafkajs(new Decoder(bytes))).records.map((found) => ({
      key: String(found.key),
      value: found.value,
      headers: Object.fromEntries(Object.entries(found.headers).map(([name, value]) => [name, String(value)])),
      offset: Number(found.offset),
      appendedAtMs: Number(found.timestamp),
    }));
    expect(theirs).toStrictEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test("a batch that is cut short anywhere is left for the next fetch", () => {
  const [first, second] = [encodeBatch([record("a")], 0), encodeBatch([record("b")], 0)];
  second.writeBigInt64BE(1n, AT.baseOffset);
  for (const kept of range(second.length + 1)) {
    const batch = decodeRecordSet({ bytes: Buffer.concat([first, second.subarray(0, kept)]), aborted: [] }, 0);
    expect([texts(batch.records), batch.nextOffset]).toEqual(kept < second.length ? [["a"], 1] : [["a", "b"], 2]);
  }
});

test("an unknown codec is named", () => {
  const bytes = encodeBatch([record("a")], 0);
  bytes.writeInt16BE(5, AT.attributes);
  bytes.writeUInt32BE(crc32C(bytes.subarray(AT.attributes)), AT.crc);
  expect(() => decodeRecordSet({ bytes, aborted: [] }, 0)).toThrow("codec 5 is not gzip, snappy, lz4 or zstd");
});

test("snappy is read without Java's framing too", () => {
  expect(String(decompress(2, snappy.compress(Buffer.from("bare block"))))).toBe("bare block");
});
