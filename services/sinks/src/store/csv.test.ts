import { sampleEvents } from "@headgate/audit/testing";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { csvOf } from "./csv.ts";

const events = sampleEvents();
const rowsOf = (text: string) => parse(text, { bom: true, columns: true });

test("every field of an event has a column, and ordinary text is as it was", () => {
  const message = 'Zoë said "no, never"; twice';
  const rows = rowsOf(csvOf([{ ...events[0], message, at: 1.5, rules: ["a", "b"] }], true) + csvOf(events, false));
  expect(Object.keys(rows[0]).sort()).toStrictEqual(Object.keys(events[0]).sort());
  expect(rows[0]).toMatchObject({ message, at: "1970-01-01T00:00:01.500Z", rules: "a, b", refused: "false" });
  expect(rows.slice(1).map(({ id }) => id)).toStrictEqual(events.map(({ id }) => id));
});

test("no cell starts as a formula, whether the file is split at commas, semicolons or tabs", () => {
  const unit = fc.constantFrom(..."=+-@＝＠;,\"' \t\r\n\u00a0\u3000\ufeff\u200ba");
  const text = fc.string({ unit, maxLength: 6 });
  const property = fc.property(text, text, text, (agent, session_id, rule) => {
    const csv = csvOf([{ ...events[0], agent, session_id, rules: [rule, agent] }], false);
    // A reader that expects another separator finds quotes in the middle of its cells, and ignores them.
    const cells = [...parse(csv).flat(), ...csv.split(/[;\t\r\n]/)];
    expect(cells.filter((cell) => /^[\s"\u200b]*[=+\-@＝＠]/.test(cell))).toStrictEqual([]);
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});
