/** Finds the line and column of a value in a YAML file. */

import { type Document, isMap, isNode, isScalar, isSeq, type LineCounter, type Pair, type YAMLMap } from "yaml";

export type Position = { readonly line: number; readonly col: number };

/**
 * Makes a function that finds where a path is written. For a path that is missing or leads into an alias, it gives the
 * last place on the way.
 */
export function positionsIn(document: Document, lineCounter: LineCounter): (path: readonly PropertyKey[]) => Position {
  // Keys are indexed here, because a YAML map's own lookup walks all its pairs.
  const indexes = new Map<YAMLMap, Map<unknown, Pair>>();

  function pairIn(map: YAMLMap, key: PropertyKey): Pair | undefined {
    const index = indexes.get(map) ?? new Map(map.items.map((pair) => [isScalar(pair.key) && pair.key.value, pair]));
    indexes.set(map, index);
    return index.get(key);
  }

  return (path) => {
    let node: unknown = document.contents;
    let offset = document.contents?.range?.[0] ?? 0;
    for (const step of path) {
      const pair = isMap(node) ? pairIn(node, step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const marker = pair?.key ?? node;
      if (isNode(marker)) offset = marker.range?.[0] ?? offset;
    }
    return lineCounter.linePos(offset);
  };
}
