import fc from "fast-check";
import { expect, test } from "vitest";
import { findAmbiguity, findExcess, memberSpan, quoteLongIntegers } from "./json-outline.ts";

const seed = 7;
const tricky = fc.string({ unit: fc.constantFrom(...'"\\{}[],: a1e') });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(tricky, fc.double({ noNaN: true, noDefaultInfinity: true }), fc.boolean(), fc.constant(null)),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(tricky, tie("value"), { maxKeys: 3 }),
  ),
}));
const body = fc.dictionary(tricky, value, { minKeys: 1 });

test("each member's text is found, whatever its strings hold", () => {
  const property = fc.property(body, fc.nat(2), (object, indent) => {
    const json = JSON.stringify(object, null, indent);
    for (const [name, member] of Object.entries(object)) {
      const { start, end } = memberSpan(json, name);
      expect(JSON.stringify(JSON.parse(json.slice(start, end)))).toBe(JSON.stringify(member));
    }
    expect(memberSpan(json, "absent")).toBeUndefined();
  });
  fc.assert(property, { seed });
});

test("what JSON.stringify writes has no fault, and a key added to it twice is found", () => {
  const property = fc.property(body, fc.nat(2), (object, indent) => {
    const json = JSON.stringify(object, null, indent);
    expect([findExcess(json), findAmbiguity(json, undefined)]).toStrictEqual([null, null]);
    const [name = ""] = Object.keys(object);
    const twice = `{"list": [0, ${json.slice(0, -1)}, ${JSON.stringify(name)}: 0}]}`;
    expect(findAmbiguity(twice, undefined)?.loc).toStrictEqual(["body", "list", 1, name]);
    expect(findAmbiguity(twice, "list")).toBe(null);
  });
  fc.assert(property, { seed });
});

test("only the top-level member is verbatim, and even that may not be given twice", () => {
  expect(findAmbiguity('{"a": {"out": 1e999}}', "out")?.loc).toStrictEqual(["body", "a", "out"]);
  expect(findAmbiguity('{"out": [1e999], "a": 1e999}', "out")?.loc).toStrictEqual(["body", "a"]);
  expect(findAmbiguity('{"out": 1, "out": 2}', "out")?.loc).toStrictEqual(["body", "out"]);
});

test("only integers that parsing would round are quoted", () => {
  const kept = '9007199254740991, 0.12345678901234567890, 1e-0000000000000000001, "\\" 9007199254740993"';
  expect(quoteLongIntegers(`[-9007199254740993, ${kept}, {"a":18446744073709551615}]`, "#")).toBe(
    `["#-9007199254740993", ${kept}, {"a":"#18446744073709551615"}]`,
  );
});
