import fc from "fast-check";
import { expect, test } from "vitest";
import history from "../avro/history.json" with { type: "json" };
import { fingerprint, readerType, writerType } from "./avro-types.ts";
import { list, nullable, oneOf, record, string } from "./builder.ts";
import { Codec } from "./codec.ts";
import { Undecodable } from "./decoder.ts";

const codec = new Codec("tool-events");
const metadata = { tenant: "acme", id: { sender: "s", number: 1 }, keyId: null, traceparent: null };
const decode = async (value) => (await codec.decodeAll([{ value }]))[0][1];
const text = (schema) => JSON.stringify(schema.toAvro(new Set()));

test.each([10, 65_000, 65_536, 3_000_000])("an event with %i bytes of text comes back whole", async (size) => {
  const event = {
    metadata,
    body: { kind: "PolicySaved", document: "x".repeat(size), restoredFrom: null, ifVersion: null },
  };
  expect(await decode(codec.encode(event))).toEqual(event);
});

test("fingerprints match the vectors that ship with Apache Avro", () => {
  expect(BigInt.asIntN(64, fingerprint(writerType('"null"')))).toBe(7195948357588979594n);
  expect(BigInt.asIntN(64, fingerprint(writerType('"int"')))).toBe(8247732601305521295n);
});

test("an older writer's union resolves into today's, with the defaults of new fields", () => {
  const older = record("Top", "", { body: oneOf(record("A", "", { a: string }), record("B", "", { b: string })) });
  const newer = record("Top", "", {
    body: oneOf(
      record("C", "", {}),
      record("B", "", { b: string, more: list(string) }),
      record("A", "", { a: string }),
    ),
    note: nullable(string),
  });
  const bytes = readerType(text(older)).toBuffer({ body: { kind: "B", b: "x" } });
  const reader = readerType(text(newer));
  expect(reader.fromBuffer(bytes, reader.createResolver(writerType(text(older))))).toEqual({
    body: { kind: "B", b: "x", more: [] },
    note: null,
  });
});

const releasedEntitySchema = Object.keys(history).find((fingerprint) => history[fingerprint].name === "Entity");

test.each([
  [null, "neither Avro's"],
  [Buffer.from("{}"), "neither Avro's"],
  [Buffer.from("c3010102030405060708", "hex"), "fingerprint 0102030405060708"],
  [Buffer.from("000000000701", "hex"), "schema 7, and no registry"],
  [codec.encode({ metadata, body: { kind: "AgentRemoved", agent: "bot" } }).subarray(0, -2), "does not fit"],
  [Buffer.from(`c301${releasedEntitySchema}00`, "hex"), "cannot be read as"],
])("a bad value names its cause (%#)", async (value, cause) => {
  expect(await decode(value)).toStrictEqual(new Undecodable(expect.stringContaining(cause)));
});

test("a list that claims a billion items is refused before it is built", async () => {
  const empty = codec.encode({ metadata, body: { kind: "TenantCreated", name: "", keyringId: "", keys: [] } });
  const billion = writerType('"long"').toBuffer(1e9);
  const { reason } = await decode(Buffer.concat([empty.subarray(0, -1), billion]));
  expect(reason).toContain("more items than bytes");
});

test("damaged bytes give a value or a reason, and never an exception", async () => {
  const intact = codec.encode({ metadata, body: { kind: "TenantCreated", name: "Acme", keyringId: "k", keys: [] } });
  const damaged = fc.asyncProperty(fc.nat(intact.length), fc.uint8Array({ maxLength: 40 }), async (at, noise) => {
    const value = await decode(Buffer.concat([intact.subarray(0, at), noise]));
    expect(value instanceof Undecodable || typeof value.body.kind === "string").toBe(true);
  });
  await fc.assert(damaged, { seed: 1, numRuns: 2000 });
});
