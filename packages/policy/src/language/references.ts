/** Finds what a policy's `references` section says about a tool. */

import { GlobIndex } from "./glob-index.ts";
import type { Policy, ReferenceEntry } from "./schema.ts";
import { parseToolName } from "./tool-name.ts";

/** The arguments of a tool that take references, the fields of its result that issue them, and its name in mandates. */
export type Signature = Pick<ReferenceEntry, "takes" | "issues"> & {
  readonly action: string;
  readonly resourceKind: string;
};

type Finder = (tool: string, route: string) => ReferenceEntry[];

const finders = new WeakMap<readonly ReferenceEntry[], Finder>();

/**
 * Combines the entries of several policies. Every `takes` and `issues` counts, and the first entry to name an action or
 * a kind decides it.
 */
export function signatureOf(policies: readonly (Policy | null)[], tool: string, route: string): Signature {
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

function finderOf(entries: readonly ReferenceEntry[]): Finder {
  const known = finders.get(entries);
  if (known) return known;
  const byTool = new GlobIndex(entries, ({ tools }) => (tools.length > 0 ? tools : ["*"]));
  const positions = new Map(entries.map((entry, position) => [entry, position]));
  const find: Finder = (tool, route) =>
    [...byTool.match(parseToolName(tool))]
      .filter(({ routes }) => routes.length === 0 || routes.some((each) => each.toLowerCase() === route.toLowerCase()))
      .sort((a, b) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0));
  finders.set(entries, find);
  return find;
}
