import type { MaskedOutput } from "@headgate/dlp/masking";
import { maskingAskedBy } from "@headgate/engine";
import { type CompiledPolicy, type JsonObject, type Policy, questionsOf } from "@headgate/policy";
import { plainFingerprint } from "@headgate/replay";
import type { OutputFindings, TagPattern, ToolUse } from "@headgate/schemas";

let scanner: typeof import("@headgate/dlp/scan") | undefined;

/** The tags that the recorder would find in an output, given as JSON text. */
export async function tagsIn(json: string, policy: Pick<Policy, "tag_patterns">): Promise<string[]> {
  // The detectors are slow to load, and most traces have no text.
  scanner ??= await import("@headgate/dlp/scan");
  return scanner.scan(json, patternsOf(policy));
}

function patternsOf({ tag_patterns }: Pick<Policy, "tag_patterns">): TagPattern[] {
  return Object.entries(tag_patterns).flatMap(([tag, patterns]) => patterns.map((pattern) => ({ tag, pattern })));
}

/** What a front would make of an output that its caller can replace. Null if the policy masks nothing of it. */
export async function maskedAs(
  json: string,
  { tool, route }: Pick<ToolUse, "tool" | "route">,
  args: JsonObject,
  compiled: CompiledPolicy,
): Promise<MaskedOutput | null> {
  const asked = maskingAskedBy(compiled.place(tool, route), args);
  if (!asked) return null;
  const { maskOutput } = await import("@headgate/dlp/masking");
  const patterns = patternsOf(compiled.policy);
  return maskOutput(json, { ...asked, patterns, shape: "value" });
}

export { plainFingerprint };

/** What the recorder would answer to these policies' questions. */
export async function gleaningOf(
  json: string,
  { tool, route }: Pick<ToolUse, "tool" | "route">,
  args: JsonObject | null,
  policies: readonly CompiledPolicy[],
): Promise<OutputFindings | null> {
  const questions = questionsOf(policies, tool, route);
  if (!questions) return null;
  const { gleanOutput } = await import("@headgate/recorder/glean");
  return gleanOutput(json, args, questions, { ofTerm: plainFingerprint, ofName: plainFingerprint });
}
