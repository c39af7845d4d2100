import fc from "fast-check";
import { expect, test } from "vitest";
import { readerType, writerType } from "./avro-types.ts";
import { Codec } from "./codec.ts";
import { valuesOf } from "./testing/values.ts";
import { schemaText, valueSchemas } from "./values.ts";

const HEADER_BYTES = 10;
const codec = new Codec("tool-events");
const metadata = { tenant: "acme", id: { sender: "s", number: 1 }, keyId: null, traceparent: null };
const removal = (agent) => ({ metadata, body: { kind: "AgentRemoved", agent } });
const numbered = (number) => ({ ...removal("bot"), metadata: { ...metadata, id: { sender: "s", number } } });
const decode = async (value) => (await codec.decodeAll([{ value }]))[0][1];

test.each(Object.keys(valueSchemas))("a value of %s is written as avsc writes it", (topic) => {
  const [writer, reader, ours] = [writerType(schemaText(topic)), readerType(schemaText(topic)), new Codec(topic)];
  const property = fc.property(valuesOf(writer), (value) => {
    const bytes = writer.toBuffer(value);
    expect(ours.encode(reader.fromBuffer(bytes)).toString("hex", HEADER_BYTES)).toBe(bytes.toString("hex"));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("values stay whole while later ones of every size are written", async () => {
  const events = [1, 63, 64, 32_700, 5, 40_000, 5, 32_760, 20_000, 20_000, 0].map((size) => removal("x".repeat(size)));
  const encoded = events.map((event) => codec.encode(event));
  expect(await Promise.all(encoded.map(decode))).toStrictEqual(events);
});

test.each([Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER])("%i comes back exactly", async (number) => {
  expect(await decode(codec.encode(numbered(number)))).toStrictEqual(numbered(number));
});

test.each([
  [numbered(1.5), "long cannot hold 1.5"],
  [numbered(2 ** 53), "long cannot hold"],
  [removal(undefined), "string cannot hold this undefined"],
  [{ metadata, body: { kind: "Unheard" } }, "choice among"],
])("a value that does not fit is refused, and leaves nothing in the next (%#)", async (event, cause) => {
  expect(() => codec.encode(event)).toThrow(cause);
  expect(await decode(codec.encode(removal("bot")))).toStrictEqual(removal("bot"));
});

test("bytes after a value are refused", async () => {
  const { reason } = await decode(Buffer.concat([codec.encode(removal("bot")), Buffer.of(0)]));
  expect(reason).toContain("trailing data");
});
