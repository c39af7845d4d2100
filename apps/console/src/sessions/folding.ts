/** Lays out the lineage graph: which nodes are shown or folded away, in what order, and the lines between them. */
import { COLUMNS, type Column, type Lineage, type Link, type Node } from "./lineage.ts";
import { untangled } from "./untangling.ts";

export const FOLDED_ROWS = 7;

export type Rows = Readonly<Record<Column, number>>;
export type Lane = { readonly column: Column; readonly shown: readonly Node[]; readonly folded: readonly Node[] };

/** A drawn line. Each end is a node's id, or a column's name if the node is folded away. */
export type Line = { readonly from: string; readonly to: string; readonly links: [Link, ...Link[]] };

export type Drawing = { readonly lanes: readonly Lane[]; readonly lines: readonly Line[] };

export function byColumn<Value>(make: (column: Column) => Value): Record<Column, Value> {
  return { app: make("app"), read: make("read"), rule: make("rule"), outcome: make("outcome") };
}

const findings = (node: Node) => (node.column === "read" && node.records.length > 0 ? node.read.tags.length : 0);

/** Orders nodes by importance. Findings come first, because an admin may have come to dismiss one. */
function byImportance(a: Node, b: Node): number {
  return Math.sign(findings(b)) - Math.sign(findings(a)) || b.calls - a.calls || (a.id < b.id ? -1 : 1);
}

/** Ranks a column's nodes. The top node of each action leads, so that a thousand warnings cannot hide the one block. */
function ranked(nodes: readonly Node[]): Node[] {
  const sorted = nodes.toSorted(byImportance);
  const leaders = new Map(sorted.toReversed().map((node) => [node.strictness, node]));
  const leads = (node: Node) => Number(node.strictness >= 0 && leaders.get(node.strictness) === node);
  return sorted.sort((a, b) => leads(b) - leads(a));
}

/** How many nodes to show. A single node is never folded, because the fold would take as much space. */
function shownCount(all: readonly Node[], rows: number): number {
  return all.length <= rows + 1 ? all.length : rows;
}

/**
 * Lays out the graph. `pinned` is shown whatever its rank. Unfolded nodes go below the others, which keep their order.
 */
export function drawingOf({ nodes, links }: Lineage, rows: Rows, pinned?: Node): Drawing {
  const rankedIn = (column: Column) => ranked([...nodes.values()].filter((node) => node.column === column));
  const all = byColumn(rankedIn);
  const heads = untangled(
    byColumn((column) => all[column].slice(0, shownCount(all[column], FOLDED_ROWS))),
    links,
  );
  const lanes = COLUMNS.map((column) => {
    const end = shownCount(all[column], rows[column]);
    const [unfolded, tail] = [all[column].slice(heads[column].length, end), all[column].slice(end)];
    const shown = [...heads[column], ...unfolded, ...tail.filter((node) => node === pinned)];
    return { column, shown, folded: tail.filter((node) => node !== pinned) };
  });

  const shown = new Set(lanes.flatMap((lane) => lane.shown));
  const endOf = (node: Node) => (shown.has(node) ? node.id : node.column);
  const lines = new Map<string, Map<string, Line>>();
  for (const link of links) {
    const [from, to] = [endOf(link.from), endOf(link.to)];
    const onward = lines.get(from) ?? new Map<string, Line>();
    const line = onward.get(to);
    if (line) line.links.push(link);
    else lines.set(from, onward.set(to, { from, to, links: [link] }));
  }
  return { lanes, lines: [...lines.values()].flatMap((onward) => [...onward.values()]) };
}
