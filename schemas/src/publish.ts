/**
 * `npm run schemas` writes each record's .avsc file. For a release, `npm run schemas -- --release` also adds the schemas
 * to avro/history.json, by which later versions read what this one wrote.
 */
import { writeFileSync } from "node:fs";
import history from "../avro/history.json" with { type: "json" };
import { writerType } from "./avro-types.ts";
import { singleObjectHeader } from "./headers.ts";
import { AVRO_TOPICS } from "./topics.ts";
import { schemaText, valueSchemas } from "./values.ts";

const folder = new URL("../avro/", import.meta.url);
const written: Record<string, unknown> = { ...history };

for (const topic of AVRO_TOPICS) {
  const text = schemaText(topic);
  const schema: unknown = JSON.parse(text);
  written[singleObjectHeader(writerType(text)).toString("hex", 2)] = schema;
  writeFileSync(new URL(`${valueSchemas[topic].name}.avsc`, folder), `${JSON.stringify(schema, null, 2)}\n`);
}

const lines = Object.entries(written).map(([fingerprint, schema]) => `"${fingerprint}": ${JSON.stringify(schema)}`);
if (process.argv.includes("--release")) writeFileSync(new URL("history.json", folder), `{\n${lines.join(",\n")}\n}\n`);
