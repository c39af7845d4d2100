/** Lays out the lineage graph: which nodes are shown or folded away, in what order, and the lines between them. */
import { COLUMNS, type Column, type LineageGraph, type Link, type Node } from "./lineage.ts";

export const FOLDED_ROWS = 7;

export type Rows = Readonly<Record<Column, number>>;
export type Lane = { readonly column: Column; readonly shown: readonly Node[]; readonly folded: readonly Node[] };

/** A drawn line. Each end is a node's id, or a column's name if the node is folded away. */
export type Line = { readonly from: string; readonly to: string; readonly links: [Link, ...Link[]] };

export type Layout = { readonly lanes: readonly Lane[]; readonly lines: readonly Line[] };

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
export function layOutGraph({ nodes, links }: LineageGraph, rows: Rows, pinned?: Node): Layout {
  const rankedIn = (column: Column) => ranked([...nodes.values()].filter((node) => node.column === column));
  const all = byColumn(rankedIn);
  const heads = minimizeCrossings(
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

type Order = Readonly<Record<Column, readonly Node[]>>;

/** The mean position of the nodes' neighbours in another column. Nodes with no neighbour there sort last. */
function meanPosition(nodes: readonly Node[], neighbours: readonly Node[], links: readonly Link[]): number {
  const positions = links
    .flatMap(({ from, to }) => (nodes.includes(from) ? to : nodes.includes(to) ? from : []))
    .map((node) => neighbours.indexOf(node))
    .filter((position) => position >= 0);
  return positions.length > 0
    ? positions.reduce((sum, position) => sum + position) / positions.length
    : neighbours.length;
}

function sortByNeighbours(
  nodes: readonly Node[],
  neighbours: readonly Node[],
  links: readonly Link[],
  siblingsOf = (node: Node) => [node],
) {
  return nodes
    .map((node) => ({
      node,
      siblings: meanPosition(siblingsOf(node), neighbours, links),
      own: meanPosition([node], neighbours, links),
    }))
    .sort((a, b) => a.siblings - b.siblings || a.own - b.own)
    .map(({ node }) => node);
}

function crossings(order: Order, links: readonly Link[]): number {
  const lines = links.map(({ from, to }) => ({
    column: from.column,
    left: order[from.column].indexOf(from),
    right: order[to.column].indexOf(to),
  }));
  let count = 0;
  for (const a of lines)
    for (const b of lines) if (a.column === b.column && a.left < b.left && a.right > b.right) count += 1;
  return count;
}

/**
 * Orders the nodes of each column so that few lines cross. It tries each rule in each position, and the order of the
 * rules decides the other columns, with an app's reads kept together. Counts are ignored, so that a repeated call moves
 * nothing.
 */
function minimizeCrossings(given: Order, allLinks: readonly Link[]): Order {
  const drawn = new Set(Object.values(given).flat());
  const links = allLinks.filter(({ from, to }) => drawn.has(from) && drawn.has(to));
  const plain = (column: Column) =>
    given[column].toSorted((a, b) => b.strictness - a.strictness || (a.id < b.id ? -1 : 1));
  const [apps, reads, outcomes] = [plain("app"), plain("read"), plain("outcome")];
  const appsOf = (node: Node) => (node.column === "read" ? String(node.read.apps) : "");
  const siblingsOf = (node: Node) => reads.filter((other) => appsOf(other) === appsOf(node));

  function around(rule: readonly Node[]) {
    const read = sortByNeighbours(reads, rule, links, siblingsOf);
    const order = {
      app: sortByNeighbours(apps, read, links),
      read,
      rule,
      outcome: sortByNeighbours(outcomes, rule, links),
    };
    return { order, crossings: crossings(order, links) };
  }
  let best = around(plain("rule"));
  for (const moved of [...best.order.rule, ...best.order.rule]) {
    const others = best.order.rule.filter((rule) => rule !== moved);
    for (let position = 0; position <= others.length && best.crossings > 0; position++) {
      const tried = around(others.toSpliced(position, 0, moved));
      if (tried.crossings < best.crossings) best = tried;
    }
  }
  return best.order;
}
