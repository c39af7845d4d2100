/** Which nodes are drawn, in what order, and the lines between them. */
import { COLUMNS, type Column, type Lineage, type Link, type Node } from "./lineage.ts";

export const FOLDED_ROWS = 7;

export type Rows = Readonly<Record<Column, number>>;
export type Lane = { readonly column: Column; readonly shown: readonly Node[]; readonly folded: readonly Node[] };

/** Its ends are nodes' ids, or the names of columns for their folded nodes. */
export type Line = { readonly from: string; readonly to: string; readonly links: [Link, ...Link[]] };

export type Drawing = { readonly lanes: readonly Lane[]; readonly lines: readonly Line[] };

const findings = (node: Node) => (node.column === "read" && node.records.length > 0 ? node.read.tags.length : 0);

/** A finding comes first, as it is what an admin may have come to dismiss. */
function byImportance(a: Node, b: Node): number {
  return Math.sign(findings(b)) - Math.sign(findings(a)) || b.calls - a.calls || (a.id < b.id ? -1 : 1);
}

/** The weightiest of each action take turns, so that a thousand warnings cannot push out the one block. */
function ranked(nodes: readonly Node[]): Node[] {
  const seen = new Map<number, number>();
  const turns = nodes.toSorted(byImportance).map((node) => {
    const turn = seen.get(node.strictness) ?? 0;
    seen.set(node.strictness, turn + 1);
    return { node, isLeader: turn === 0 && node.strictness >= 0 };
  });
  return turns.sort((a, b) => Number(b.isLeader) - Number(a.isLeader)).map(({ node }) => node);
}

/** Each node goes near the mean place of its neighbours, which spares most crossings. One with none goes last. */
function beside(nodes: readonly Node[], neighbours: readonly Node[], links: readonly Link[]): Node[] {
  const places = new Map(neighbours.map((node, place) => [node, place]));
  const sums = new Map(nodes.map((node) => [node, { total: 0, weight: 0 }]));
  for (const { from, to, isDecisive } of links) {
    const [sum, place] = [sums.get(from) ?? sums.get(to), places.get(from) ?? places.get(to)];
    if (!sum || place === undefined) continue;
    const weight = isDecisive ? 1 : 0.1;
    sum.total += place * weight;
    sum.weight += weight;
  }
  const placeOf = (node: Node) => {
    const sum = sums.get(node);
    return sum?.weight ? sum.total / sum.weight : neighbours.length;
  };
  return nodes.toSorted((a, b) => placeOf(a) - placeOf(b));
}

/** `pinned` is drawn whatever its rank. What unfolds goes below what was there, so that nothing moves. */
export function drawingOf({ nodes, links }: Lineage, rows: Rows, pinned?: Node): Drawing {
  function laneOf(column: Column, order: (head: Node[]) => Node[]): Lane {
    const all = ranked([...nodes.values()].filter((node) => node.column === column));
    // A fold of one would take the room of that one.
    const cut = (count: number) => (all.length <= count + 1 ? all.length : count);
    const [head, end] = [cut(FOLDED_ROWS), cut(rows[column])];
    const tail = all.slice(end);
    return {
      column,
      shown: [...order(all.slice(0, head)), ...all.slice(head, end), ...tail.filter((node) => node === pinned)],
      folded: tail.filter((node) => node !== pinned),
    };
  }
  const near = (lane: Lane) => (head: Node[]) => beside(head, lane.shown.slice(0, FOLDED_ROWS), links);
  const rule = laneOf("rule", (head) => head.sort((a, b) => b.strictness - a.strictness || (a.id < b.id ? -1 : 1)));
  const read = laneOf("read", near(rule));
  const byColumn = { app: laneOf("app", near(read)), read, rule, outcome: laneOf("outcome", near(rule)) };
  const lanes = COLUMNS.map((column) => byColumn[column]);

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
