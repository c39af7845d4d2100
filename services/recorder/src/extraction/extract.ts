/** Extracts what a policy needs from an output beyond its tags: resources, trusted fields and fingerprints. */
import {
  extractFindings,
  type Fingerprinters,
  type JsonObject,
  needsResult,
  type OutputSelectors,
} from "@headgate/policy";
import type { OutputFindings } from "@headgate/schemas";
import { parseOutput } from "./parse-output.ts";

/** Evaluates the selectors on one output, given its JSON text. It is parsed only if a selector looks at the result. */
export function extractOutputFindings(
  json: string,
  args: JsonObject | null,
  selectors: OutputSelectors,
  fingerprints: Fingerprinters,
): OutputFindings {
  const structure = needsResult(selectors) ? parseOutput(json) : { result: null, texts: [] };
  return extractFindings(selectors, { arguments: args, ...structure }, fingerprints);
}
