/** Arranges a page of runs into delegation trees. */

import type { Run } from "./queries.ts";

/** A run and the runs that it delegated to. `run` is null for a parent that is on a later page. */
export type Family = { readonly id: string; readonly run: Run | null; readonly children: Family[] };

/**
 * Builds the trees of one page of runs, given newest first. The tree with the latest run comes first, and children are
 * ordered oldest first.
 */
export function familiesOf(runs: readonly Run[]): Family[] {
  const byId = new Map<string, Family>(runs.map((run) => [run.runId, { id: run.runId, run, children: [] }]));
  const parents = new Map<Family, Family>();
  const listed = [...byId.values()];
  for (const family of listed) {
    const id = family.run?.parentRunId;
    if (!id) continue;
    const parent = byId.get(id) ?? { id, run: null, children: [] };
    byId.set(id, parent);
    parents.set(family, parent);
    parent.children.unshift(family);
  }
  function rootOf(family: Family): Family {
    const parent = parents.get(family);
    return parent ? rootOf(parent) : family;
  }
  return [...new Set(listed.map(rootOf))];
}

/** Lists the page's active runs that descend from the run `id`, or all of its active runs if `id` is null. */
export function activeBelow(runs: readonly Run[], id: string | null): Run[] {
  const above = new Set([id]);
  const below = runs.toReversed().filter(({ runId, parentRunId }) => above.has(parentRunId) && above.add(runId));
  return (id === null ? runs : below).filter(({ status }) => status === "ACTIVE");
}
