/** Scans and masks outputs in the command's own process, as the server would. Traces and policy stories use it. */

import type { MaskedOutput } from "@headgate/dlp/masking";
import { type CompiledPolicy, type JsonObject, outputSelectorsOf, type Policy, planMasking } from "@headgate/policy";
import { plainFingerprint } from "@headgate/replay";
import type { OutputFindings, TagPattern, ToolUse } from "@headgate/schemas";

let scanner: typeof import("@headgate/dlp/scan") | undefined;

/** Finds the tags that the recorder would find in an output, which is given as JSON text. */
export async function scanForTags(json: string, policy: Pick<Policy, "tag_patterns">): Promise<string[]> {
  // The detectors are slow to load, and most traces have no text.
  scanner ??= await import("@headgate/dlp/scan");
  return scanner.scan(json, patternsOf(policy));
}

function patternsOf({ tag_patterns }: Pick<Policy, "tag_patterns">): TagPattern[] {
  return Object.entries(tag_patterns).flatMap(([tag, patterns]) => patterns.map((pattern) => ({ tag, pattern })));
}

/**
 * Masks an output as a front would for a caller that can replace it. It gives null if the policy masks nothing of it.
 */
export async function applyMasking(
  json: string,
  { tool, route }: Pick<ToolUse, "tool" | "route">,
  args: JsonObject,
  compiled: CompiledPolicy,
): Promise<MaskedOutput | null> {
  const masking = planMasking(compiled.forTool(tool, route), args);
  if (!masking) return null;
  const { maskOutput } = await import("@headgate/dlp/masking");
  const patterns = patternsOf(compiled.policy);
  return maskOutput(json, { ...masking, patterns, shape: "value" });
}

/** Extracts the output findings that the recorder would for these policies' selectors. */
export async function extractFindings(
  json: string,
  { tool, route }: Pick<ToolUse, "tool" | "route">,
  args: JsonObject | null,
  policies: readonly CompiledPolicy[],
): Promise<OutputFindings | null> {
  const selectors = outputSelectorsOf(policies, tool, route);
  if (!selectors) return null;
  const { extractOutputFindings } = await import("@headgate/recorder/extraction");
  return extractOutputFindings(json, args, selectors, { ofTerm: plainFingerprint, ofName: plainFingerprint });
}
