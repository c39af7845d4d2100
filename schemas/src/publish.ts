/** `npm run schemas`: writes each record's .avsc file, and adds changed schemas to the history that readers carry. */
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

const lines = Object.entries(written).map(([print, schema]) => `"${print}": ${JSON.stringify(schema)}`);
writeFileSync(new URL("history.json", folder), `{\n${lines.join(",\n")}\n}\n`);
