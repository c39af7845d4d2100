import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonLines } from "./json-text.ts";

test("the layout is that of JSON.stringify, whatever the strings hold", () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'"\\{}[],: a') });
  const value = fc.dictionary(tricky, fc.oneof(tricky, fc.jsonValue({ maxDepth: 4 })));
  const property = fc.property(value, (each) => {
    expect(jsonLines(JSON.stringify(each)).join("\n")).toBe(JSON.stringify(each, null, 2));
  });
  fc.assert(property, { seed: 7 });
});

test("what lies deeper than eight levels stays on its line", () => {
  const lines = jsonLines(`${"[".repeat(10)}1,2${"]".repeat(10)}`);
  expect(lines.map((line) => line.trim())).toStrictEqual([..."[".repeat(8), "[[1,2]]", ..."]".repeat(8)]);
});
