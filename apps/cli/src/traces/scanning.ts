import type { Policy } from "@headgate/engine";

let scanner: typeof import("@headgate/recorder/scan") | undefined;

/** The tags that the recorder would find in an output, given as JSON text. */
export async function tagsIn(json: string, policy: Pick<Policy, "tag_patterns">): Promise<string[]> {
  // The detectors are slow to load, and most traces have no text.
  scanner ??= await import("@headgate/recorder/scan");
  const lists = Object.entries(policy.tag_patterns);
  return scanner.scan(
    json,
    lists.flatMap(([tag, patterns]) => patterns.map((pattern) => ({ tag, pattern }))),
  );
}
