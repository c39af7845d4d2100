import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import history from "../avro/history.json" with { type: "json" };
import { enumeration, long, nullable, oneOf, record, string } from "./builder.ts";
import { incompatibility } from "./compatibility.ts";
import { AVRO_TOPICS } from "./topics.ts";
import { schemaText, valueSchemas } from "./values.ts";

describe.each(AVRO_TOPICS)("%s", (topic) => {
  const { name } = valueSchemas[topic];
  const current = JSON.parse(schemaText(topic));
  const everWritten = Object.values(history).filter((schema) => schema.name === name);

  test("its schema is published (npm run schemas)", () => {
    expect(JSON.parse(readFileSync(new URL(`../avro/${name}.avsc`, import.meta.url), "utf8"))).toStrictEqual(current);
  });

  test("its schema reads all that any release wrote", () => {
    for (const older of everWritten) expect(incompatibility(schemaText(topic), JSON.stringify(older))).toBeNull();
  });

  // Avro would quietly give a renamed field its default value.
  test("every field that the last release wrote is still read, by its name or an alias", () => {
    const read = new Set(fieldsOf(current));
    expect(fieldsOf(everWritten.at(-1)).filter((field) => !read.has(field))).toStrictEqual([]);
  });
});

function fieldsOf(schema) {
  if (typeof schema !== "object" || schema === null) return [];
  const namesOf = ({ name, aliases = [] }) => [name, ...aliases];
  const own = schema.type === "record" ? schema.fields.flatMap(namesOf) : [];
  const named = own.flatMap((field) => namesOf(schema).map((name) => `${name}.${field}`));
  return [...named, ...Object.values(schema).flatMap(fieldsOf)];
}

describe("the compatibility check", () => {
  const [A, B, C] = ["A", "B", "C"].map((name) => record(name, "", {}));
  const fields = { name: string, colour: enumeration("Colour", ["red", "blue"]), body: oneOf(A, B, C) };
  const text = (changed) => JSON.stringify(record("Top", "", { ...fields, ...changed }).toAvro(new Set()));

  test.each([
    ["a new field with no default", { size: long }],
    ["a changed type", { name: long }],
    ["a dropped symbol", { colour: enumeration("Colour", ["red"]) }],
    ["a dropped branch", { body: oneOf(A, B) }],
  ])("refuses %s", (_, changed) => {
    expect(incompatibility(text(changed), text({}))).toEqual(expect.any(String));
  });

  test("takes a new field with a default, and a new symbol", () => {
    const changed = { size: nullable(long), colour: enumeration("Colour", ["red", "blue", "green"]) };
    expect(incompatibility(text(changed), text({}))).toBeNull();
  });
});
