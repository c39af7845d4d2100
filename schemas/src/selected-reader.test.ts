import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readerType, writerType } from "./avro-types.ts";
import { list, long, record, string } from "./builder.ts";
import { Cursor } from "./cursor.ts";
import { compileReader } from "./selected-reader.ts";
import { kindOf, selectedSchema } from "./selection.ts";
import { valuesOf } from "./testing/values.ts";
import { schemaText } from "./values.ts";

/** Each record is selected in one way, wherever it is used. */
function someOf(type, keeps, byName = new Map()) {
  const within = (part) => someOf(part, keeps, byName);
  if (type.typeName === "array") return within(type.itemsType);
  if (type.typeName === "union:unwrapped") return within(type.types[1]);
  if (type.typeName === "union:wrapped")
    return Object.fromEntries(type.types.map((each) => [kindOf(each), within(each)]));
  if (type.typeName !== "record") return true;
  if (!byName.has(type.name))
    byName.set(
      type.name,
      Object.fromEntries(type.fields.filter(keeps).map((field) => [field.name, within(field.type)])),
    );
  return byName.get(type.name);
}

/** avsc's records are instances of its own classes. */
function plain(value) {
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== "object" || value === null || Buffer.isBuffer(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, plain(each)]));
}

const whole = (bytes) => new Cursor(bytes, 0, bytes.length);
const typeOf = (fields) => writerType(JSON.stringify(record("Top", "", fields).toAvro(new Set())));

describe.each(["tool-events", "decisions"])("%s", (topic) => {
  const writer = writerType(schemaText(topic));
  const encodings = valuesOf(writer).map((value) => writer.toBuffer(value));

  test.each([0, 1, 2, 3])("selection %i reads what avsc reads, from the middle of a buffer", (seed) => {
    const draws = fc.sample(fc.nat(3), { seed, numRuns: 2000, unbiased: true });
    const selection =
      seed === 0 ? true : someOf(writer, ({ name }) => draws.pop() > 0 || /^(body|outcome)$/.test(name));
    const reader = readerType(selectedSchema(writer, selection));
    const resolver = reader.createResolver(writer);
    const read = compileReader(writer, selection);
    const property = fc.property(encodings, (bytes) => {
      const cursor = new Cursor(Buffer.concat([Buffer.of(1), bytes, Buffer.of(1)]), 1, bytes.length + 1);
      expect(read(cursor)).toStrictEqual(plain(reader.fromBuffer(bytes, resolver, true)));
    });
    fc.assert(property, { seed, numRuns: 200 });
  });

  test("a value that is cut short is refused, though the buffer goes on", () => {
    const read = compileReader(writer, true);
    const property = fc.property(encodings, fc.nat(), (bytes, end) => {
      expect(() => read(new Cursor(bytes, 0, end % bytes.length))).toThrow(/truncated|more items than bytes/);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

test("strings that share a hash are told apart", () => {
  const type = typeOf({ names: list(string) });
  const names = ["Aa", "BB", "Aa", "AaBB", "BBAa", "\0", "\0\0", "\0"];
  expect(compileReader(type, true)(whole(type.toBuffer({ names })))).toStrictEqual({ names });
});

describe("a list", () => {
  const type = typeOf({ numbers: list(long), last: long });
  const longs = (...values) => whole(Buffer.concat(values.map((value) => writerType('"long"').toBuffer(value))));

  test("may come in blocks, with or without their sizes", () => {
    const blocks = [-2, 2, 7, 8, 1, 9, 0, 5];
    expect(compileReader(type, true)(longs(...blocks))).toStrictEqual({ numbers: [7, 8, 9], last: 5 });
    expect(compileReader(type, { last: true })(longs(...blocks))).toStrictEqual({ last: 5 });
  });

  test.each([true, { last: true }])("that claims a billion items is refused (%#)", (selection) => {
    expect(() => compileReader(type, selection)(longs(1e9, 1))).toThrow("more items than bytes");
  });
});

test.each([
  ["long", [], "ffffffffffffffff7f", "precision loss"],
  ["string", [], "01", "truncated"],
  ["choice", [2], "04", "choice 2 is not among 2"],
  ["choice", [2], "01", "choice -1 is not among 2"],
])("a damaged %s is refused (%#)", (method, args, hex, cause) => {
  expect(() => whole(Buffer.from(hex, "hex"))[method](...args)).toThrow(cause);
});
