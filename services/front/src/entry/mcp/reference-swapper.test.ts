import fc from "fast-check";
import { expect, test } from "vitest";
import { ReferenceSwapper } from "./reference-swapper.ts";

const SEED = 20_250_101;
const text = (value) => ({ type: "text", text: value });
const swapperOf = (field, presented = []) => new ReferenceSwapper([{ field, kind: "k", labels: ["L"] }], presented);

/** The swapped message, with each token written as the value that it stands for, in angle brackets. */
function swapped(field, message, presented = []) {
  const swapper = swapperOf(field, presented);
  const json = JSON.stringify(swapper.swap(message));
  return JSON.parse(swapper.issued.reduce((all, { token, value }) => all.replaceAll(token, `<${value}>`), json));
}

test("an id gets one token, in its field, in prose ahead of it, in keys, and as another field's number", () => {
  const rows = [{ id: 70_388, parent: 70_388, count: 7 }, { id: 7 }, { id: null }];
  const message = { content: [text("Case 70388, 1 of 7")], structuredContent: { rows, open: { 70388: true } } };
  expect(swapped("rows.id", message)).toStrictEqual({
    content: [text("Case <70388>, 1 of 7")],
    structuredContent: {
      rows: [{ id: "<70388>", parent: "<70388>", count: 7 }, { id: "<7>" }, { id: null }],
      open: { "<70388>": true },
    },
  });
});

test("JSON in text is swapped, also inside structured content, and keeps its long integers", () => {
  const json = '{"id":"Zo\\u00eb","total":12345678901234567890}';
  const expected = '{"id":"<Zoë>","total":12345678901234567890}';
  const untouched = text('{ "total": 1.10 }');
  expect(swapped("id", { content: [text(json), untouched], structuredContent: { result: json } })).toStrictEqual({
    content: [text(expected), untouched],
    structuredContent: { result: expected },
  });
});

test("a value that the call presented is hidden in an error's data, under any name", () => {
  const presented = [
    ["cus_1234", "<a>"],
    ["12345678901234567890", "<b>"],
  ];
  const error = { message: "[12345678901234567890]", data: { type: "cus_1234", cus_1234: 1 } };
  expect(swapped("id", error, presented)).toStrictEqual({ message: '["<b>"]', data: { type: "<a>", "<a>": 1 } });
});

test("an id that spells a word of the protocol does not break the message", () => {
  const image = { type: "image", data: "text", mimeType: "text/plain" };
  expect(swapped("id", { content: [text('{"id":"text"}'), image] })).toStrictEqual({
    content: [text('{"id":"<text>"}'), image],
  });
});

test.each([
  ['{"id":{"a":1}}', "neither text nor a number"],
  ['{"id":12345678901234567890}', "past 2^53"],
  [JSON.stringify({ id: "x".repeat(513) }), "longer than 512"],
  [JSON.stringify({ id: Array.from({ length: 5001 }, (_, index) => index) }), "more than 5000"],
])("a field that cannot be hidden is refused (%#)", (json, why) => {
  expect(() => swapperOf("id").swap({ content: [text(json)] })).toThrow(why);
});

test(`no declared id survives in a result, and each token stands for its own (seed ${SEED})`, () => {
  const core = fc.integer({ min: 10_000_000, max: 99_999_999 });
  const affix = fc.string({ unit: fc.constantFrom(...'aZ_-@. "\\\n/é顧😀'), maxLength: 3 });
  const id = fc.oneof(
    core,
    fc.tuple(affix, core, affix).map((parts) => parts.join("")),
  );
  const echo = fc.constantFrom(
    (raw) => raw,
    (raw) => `See ${raw}.`,
    (raw) => `/files/${encodeURIComponent(raw)}_1`,
    (raw) => ({ [raw]: { type: raw, blob: [raw] } }),
    (raw) => JSON.stringify({ inner: JSON.stringify([raw]) }),
    (raw) => `Found ${JSON.stringify({ raw })}`,
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(id, echo), { minLength: 1, maxLength: 8 }), (pairs) => {
      const data = { echoes: pairs.map(([raw, say]) => say(raw)), rows: pairs.map(([raw]) => ({ id: raw })) };
      const prose = data.echoes.filter((each) => typeof each === "string").map(text);
      const swapper = swapperOf("rows.*.id");
      const result = swapper.swap({
        content: [...prose, text(JSON.stringify(data))],
        structuredContent: data,
        _meta: data,
      });
      expect(JSON.stringify(result).replace(/ref1_[\w-]{43}/g, "")).not.toMatch(/\d{8}/);
      const values = new Map(swapper.issued.map(({ token, value }) => [token, value]));
      expect(result.structuredContent.rows.map((row) => values.get(row.id))).toStrictEqual(pairs.map(([raw]) => raw));
      expect(JSON.parse(result.content.at(-1).text)).toStrictEqual(result.structuredContent);
    }),
    { seed: SEED, numRuns: 300 },
  );
});
