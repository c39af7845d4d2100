import { plainFingerprint } from "@headgate/analysis";
import { type CompiledPolicy, type JsonObject, type Policy, questionsOf } from "@headgate/engine";
import type { Gleaning, ToolUse } from "@headgate/schemas";

let scanner: typeof import("@headgate/dlp/scan") | undefined;

/** The tags that the recorder would find in an output, given as JSON text. */
export async function tagsIn(json: string, policy: Pick<Policy, "tag_patterns">): Promise<string[]> {
  // The detectors are slow to load, and most traces have no text.
  scanner ??= await import("@headgate/dlp/scan");
  const lists = Object.entries(policy.tag_patterns);
  return scanner.scan(
    json,
    lists.flatMap(([tag, patterns]) => patterns.map((pattern) => ({ tag, pattern }))),
  );
}

export { plainFingerprint };

/** What the recorder would answer to these policies' questions. */
export async function gleaningOf(
  json: string,
  { tool, route }: Pick<ToolUse, "tool" | "route">,
  args: JsonObject | null,
  policies: readonly CompiledPolicy[],
): Promise<Gleaning | null> {
  const questions = questionsOf(policies, tool, route);
  if (!questions) return null;
  const { gleanOutput } = await import("@headgate/recorder/glean");
  return gleanOutput(json, args, questions, { ofTerm: plainFingerprint, ofName: plainFingerprint });
}
