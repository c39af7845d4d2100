import { asksOfResult, type Fingerprints, glean, type JsonObject, type Questions } from "@headgate/policy";
import type { Gleaning } from "@headgate/schemas";
import { structureOf } from "./structure.ts";

/** `json` is the output's JSON text. */
export function gleanOutput(
  json: string,
  args: JsonObject | null,
  questions: Questions,
  fingerprints: Fingerprints,
): Gleaning {
  const structure = asksOfResult(questions) ? structureOf(json) : { result: null, texts: [] };
  return glean(questions, { arguments: args, ...structure }, fingerprints);
}
