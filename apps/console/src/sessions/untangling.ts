import type { Column, Link, Node } from "./lineage.ts";

type Order = Readonly<Record<Column, readonly Node[]>>;

/** The mean position of the nodes' neighbours in another column. Nodes with no neighbour there sort last. */
function meanPlace(nodes: readonly Node[], neighbours: readonly Node[], links: readonly Link[]): number {
  const places = links
    .flatMap(({ from, to }) => (nodes.includes(from) ? to : nodes.includes(to) ? from : []))
    .map((node) => neighbours.indexOf(node))
    .filter((place) => place >= 0);
  return places.length > 0 ? places.reduce((sum, place) => sum + place) / places.length : neighbours.length;
}

function beside(
  nodes: readonly Node[],
  neighbours: readonly Node[],
  links: readonly Link[],
  kinOf = (node: Node) => [node],
) {
  return nodes
    .map((node) => ({
      node,
      kin: meanPlace(kinOf(node), neighbours, links),
      own: meanPlace([node], neighbours, links),
    }))
    .sort((a, b) => a.kin - b.kin || a.own - b.own)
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
export function untangled(given: Order, allLinks: readonly Link[]): Order {
  const drawn = new Set(Object.values(given).flat());
  const links = allLinks.filter(({ from, to }) => drawn.has(from) && drawn.has(to));
  const plain = (column: Column) =>
    given[column].toSorted((a, b) => b.strictness - a.strictness || (a.id < b.id ? -1 : 1));
  const [apps, reads, outcomes] = [plain("app"), plain("read"), plain("outcome")];
  const appsOf = (node: Node) => (node.column === "read" ? String(node.read.apps) : "");
  const kinOf = (node: Node) => reads.filter((other) => appsOf(other) === appsOf(node));

  function around(rule: readonly Node[]) {
    const read = beside(reads, rule, links, kinOf);
    const order = { app: beside(apps, read, links), read, rule, outcome: beside(outcomes, rule, links) };
    return { order, crossings: crossings(order, links) };
  }
  let best = around(plain("rule"));
  for (const moved of [...best.order.rule, ...best.order.rule]) {
    const others = best.order.rule.filter((rule) => rule !== moved);
    for (let place = 0; place <= others.length && best.crossings > 0; place++) {
      const tried = around(others.toSpliced(place, 0, moved));
      if (tried.crossings < best.crossings) best = tried;
    }
  }
  return best.order;
}
