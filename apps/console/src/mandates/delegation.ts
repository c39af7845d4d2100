/** Arranges a page of runs into delegation trees. */

import type { Run } from "./queries.ts";

/** A run and the runs that it delegated to. `run` is null for a parent that is on a later page. */
export type RunNode = { readonly id: string; readonly run: Run | null; readonly children: RunNode[] };

/**
 * Builds the trees of one page of runs, given newest first. The tree with the latest run comes first, and children are
 * ordered oldest first.
 */
export function buildRunTrees(runs: readonly Run[]): RunNode[] {
  const byId = new Map<string, RunNode>(runs.map((run) => [run.runId, { id: run.runId, run, children: [] }]));
  const parents = new Map<RunNode, RunNode>();
  const listed = [...byId.values()];
  for (const node of listed) {
    const id = node.run?.parentRunId;
    if (!id) continue;
    const parent = byId.get(id) ?? { id, run: null, children: [] };
    byId.set(id, parent);
    parents.set(node, parent);
    parent.children.unshift(node);
  }
  function rootOf(node: RunNode): RunNode {
    const parent = parents.get(node);
    return parent ? rootOf(parent) : node;
  }
  return [...new Set(listed.map(rootOf))];
}

/** Lists the page's active runs that descend from the run `id`, or all of its active runs if `id` is null. */
export function activeDescendants(runs: readonly Run[], id: string | null): Run[] {
  const above = new Set([id]);
  const below = runs.toReversed().filter(({ runId, parentRunId }) => above.has(parentRunId) && above.add(runId));
  return (id === null ? runs : below).filter(({ status }) => status === "ACTIVE");
}
