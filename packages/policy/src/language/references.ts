/** Finds what a policy's `references` section says about a tool. */

import { memoize } from "../memoize.ts";
import { GlobIndex } from "./glob-index.ts";
import type { Policy, ReferenceEntry } from "./schema.ts";
import { parseToolName } from "./tool-name.ts";

/** The arguments of a tool that take references, the fields of its result that issue them, and its name in mandates. */
export type ToolReferences = Pick<ReferenceEntry, "takes" | "issues"> & {
  readonly action: string;
  readonly resourceKind: string;
};

/**
 * Combines the entries of several policies. Every `takes` and `issues` counts, and the first entry to name an action or
 * a kind decides it.
 */
export function toolReferencesOf(policies: readonly (Policy | null)[], tool: string, route: string): ToolReferences {
  const entries = policies.flatMap((policy) =>
    policy?.enabled && policy.references ? finderOf(policy.references)(tool, route) : [],
  );
  return {
    action: entries.find(({ action }) => action)?.action ?? "call",
    resourceKind: entries.find(({ resource_kind }) => resource_kind)?.resource_kind ?? "",
    takes: entries.flatMap(({ takes }) => takes),
    issues: entries.flatMap(({ issues }) => issues),
  };
}

/** Indexes a policy's entries, once, since building the index costs far more than a lookup. */
const finderOf = memoize((entries: readonly ReferenceEntry[]) => {
  const byTool = new GlobIndex(entries.entries(), ([, { tools }]) => (tools.length > 0 ? tools : ["*"]));
  return (tool: string, route: string): ReferenceEntry[] =>
    [...byTool.match(parseToolName(tool))]
      .sort(([first], [second]) => first - second)
      .map(([, entry]) => entry)
      .filter(({ routes }) => routes.length === 0 || routes.some((each) => each.toLowerCase() === route.toLowerCase()));
});
