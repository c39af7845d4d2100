import fc from "fast-check";
import { expect, test } from "vitest";
import { flattenJson, formatPath, keysOf } from "./flatten-json.ts";

const rowsOf = (json: string) => flattenJson(json).map(({ at, text }) => [formatPath(at), text]);

test("a number stays as it was written, and a string is told from what it spells", () => {
  const json = '{"id":9007199254740993,"none":[],"to":["a","true",true,{"b":{}}]}';
  expect(rowsOf(json)).toStrictEqual([
    ["id", "9007199254740993"],
    ["none", "[]"],
    ["to[0]", "a"],
    ["to[1]", "true"],
    ["to[2]", "true"],
    ["to[3].b", "{}"],
  ]);
  expect(flattenJson(json).map(({ isString }) => isString)).toStrictEqual([false, false, true, true, false, false]);
});

test("a key cannot pass for a path, and keys are listed once", () => {
  const json = '{"a":{"b":1,"c":2},"a.b":3,"":{"x\\"]":4}}';
  expect(rowsOf(json).map(([path]) => path)).toStrictEqual(["a.b", "a.c", '["a.b"]', '[""]["x\\"]"]']);
  expect(keysOf(flattenJson(json)).sort()).toStrictEqual(["", "a", "a.b", "b", "c", 'x"]']);
});

test("every value of any arguments is shown once, at its own place", () => {
  const valuesIn = (value, keys = []) =>
    value && typeof value === "object" && Object.keys(value).length > 0
      ? Object.entries(value).flatMap(([key, each]) => valuesIn(each, [...keys, Array.isArray(value) ? +key : key]))
      : [[keys, value]];
  const keysTo = (step) => (step ? [...keysTo(step.parent), step.key] : []);
  const property = fc.property(fc.json(), (written) => {
    const json = JSON.stringify(JSON.parse(written));
    const entries = flattenJson(json);
    const shown = entries.map(({ at, isString, text }) => [keysTo(at), isString ? text : JSON.parse(text)]);
    expect(shown).toStrictEqual(valuesIn(JSON.parse(json)));
    expect(new Set(entries.map(({ at }) => formatPath(at))).size).toBe(entries.length);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
