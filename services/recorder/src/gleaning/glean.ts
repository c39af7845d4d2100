import { asksOfResult, extractFindings, type Fingerprints, type JsonObject, type Questions } from "@headgate/policy";
import type { OutputFindings } from "@headgate/schemas";
import { structureOf } from "./structure.ts";

/** `json` is the output's JSON text. */
export function gleanOutput(
  json: string,
  args: JsonObject | null,
  questions: Questions,
  fingerprints: Fingerprints,
): OutputFindings {
  const structure = asksOfResult(questions) ? structureOf(json) : { result: null, texts: [] };
  return extractFindings(questions, { arguments: args, ...structure }, fingerprints);
}
