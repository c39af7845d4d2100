/** Works out what to highlight in the graph and the timeline when a node is selected. */

import type { Entry } from "./entries.ts";
import type { LineageGraph, Node, Path } from "./lineage.ts";

export type Selection = {
  readonly node: Node;
  readonly nodes: ReadonlySet<Node>;
  readonly hasLink: (from: Node, to: Node) => boolean;
  readonly hasEntry: (entry: Entry) => boolean;
};

/**
 * Finds everything on the paths of real calls through a node. Following every link would claim too much: a read that
 * triggered a rule once is not behind every call that the rule stopped.
 */
export function traceSelection({ links, paths, pathOf }: LineageGraph, node: Node): Selection {
  const nodes = new Set([node]);
  const onward = new Map<Node, Set<Node>>();
  function join(from: Node, to: Node): void {
    nodes.add(from).add(to);
    onward.set(from, (onward.get(from) ?? new Set<Node>()).add(to));
  }
  if (node.column === "app") for (const { from, to } of links) if (from === node) join(from, to);
  const ownReads = new Set([...nodes].filter((each) => each.column === "read"));

  const chosen = new Set<Path>();
  for (const path of paths) {
    const { firstRule, outcome } = path;
    const reads = outcome === node || firstRule === node ? path.reads : path.reads.filter((read) => ownReads.has(read));
    const rules = path.rules.filter((rule) => outcome === node || rule === node || (rule === firstRule && reads[0]));
    if (rules.length === 0) continue;
    chosen.add(path);
    for (const rule of rules) join(rule, outcome);
    if (firstRule) for (const read of reads) join(read, firstRule);
  }
  if (node.column !== "app")
    for (const { from, to } of links) if (from.column === "app" && nodes.has(to)) join(from, to);

  const tools = new Set([...ownReads].filter(({ read }) => read.scope === "session").map(({ name }) => name));
  return {
    node,
    nodes,
    hasLink: (from, to) => onward.get(from)?.has(to) ?? false,
    hasEntry(entry) {
      const [path, { kind, refused, tool }] = [pathOf(entry), entry.pattern];
      if (path && chosen.has(path)) return true;
      return (kind === "call" || kind === "output") && !refused && tool !== null && tools.has(tool);
    },
  };
}
