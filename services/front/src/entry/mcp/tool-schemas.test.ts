import { expect, test } from "vitest";
import { withReferences } from "./tool-schemas.ts";

const id = { type: "integer", minimum: 1 };
const token = { type: "string", description: "A case reference (ref1_...), exactly as a result gave it." };
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const list = (items) => ({ type: "array", items });
const taking = (param) => ({ takes: Array(2).fill({ param, kind: "case" }), issues: [] });
const $defs = { Row: object({ id }) };

test.each([
  ["a", (leaf) => object({ A: leaf, b: id })],
  ["a", (leaf) => object({ a: { anyOf: [list(leaf), { type: "null" }] } })],
  ["a.id", (leaf) => object({ a: list(object({ id: leaf })) })],
  ["a.*.id", (leaf) => object({ a: list(object({ id: leaf })) })],
  ["a.*", (leaf) => object({ a: { type: "object", additionalProperties: leaf } })],
])("the argument %s takes a token (%#)", (param, schemaWith) => {
  expect(withReferences({ inputSchema: schemaWith(id) }, taking(param)).inputSchema).toStrictEqual(schemaWith(token));
});

test("a definition that another argument shares is copied, and one that refers to itself ends", () => {
  const row = { $ref: "#/$defs/Row" };
  expect(
    withReferences({ inputSchema: object({ a: row, b: row }, { $defs }) }, taking("a.id")).inputSchema,
  ).toStrictEqual(object({ a: object({ id: token }), b: row }, { $defs }));
  const endless = object({ a: row }, { $defs: { Row: { anyOf: [row, row] } } });
  expect(JSON.stringify(withReferences({ inputSchema: endless }, taking("a.id"))).length).toBeLessThan(50_000);
});

test("a result's schema admits a token wherever an id might recur", () => {
  const rest = { owner: { type: "string", format: "email" }, parent: id, isOpen: { type: "boolean" } };
  const outputSchema = object({ id, ...rest }, { required: ["id"], additionalProperties: false });
  const signature = { takes: [], issues: [{ field: "id", kind: "case" }] };
  expect(withReferences({ inputSchema: object({}), outputSchema }, signature).outputSchema).toStrictEqual(
    object(
      { id: token, ...rest, owner: { type: "string" }, parent: { type: ["integer", "string"] } },
      { required: ["id"] },
    ),
  );
});
