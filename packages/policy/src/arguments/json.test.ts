import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { embeddedJson } from "./json.ts";

test("every list or object written as JSON is unpacked", () => {
  const property = fc.property(fc.jsonValue({ stringUnit: "binary" }), fc.nat(2), (value, indent) => {
    const text = JSON.stringify([value, "it's"], null, indent);
    expect(embeddedJson(text)).toEqual(JSON.parse(text));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("short malformed JSON is turned away without a parse", () => {
  const parse = vi.spyOn(JSON, "parse");
  const texts = ["[1,]", '{"a}', "[01]", "[1 2]", "[']", "{1:2}", '["\\x"]', '["\n"]', "[[]", "[] []", "[tr ue]"];
  const results = texts.map(embeddedJson);
  const parseCount = parse.mock.calls.length;
  parse.mockRestore();
  expect({ results, parseCount }).toStrictEqual({ results: texts.map(() => undefined), parseCount: 0 });
});
