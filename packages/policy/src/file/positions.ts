/** Finds the place in a policy's text that an error or a warning is about. */

import { type Document, isMap, isNode, isScalar, isSeq, type Pair } from "yaml";
import type { Span } from "./parse.ts";

type Location = { readonly path: readonly (string | number)[]; readonly key?: string | undefined };

/** Returns the span of a problem. If the text lacks the end of its path, as for a required field, the nearest is used. */
export function spanOf({ path, key }: Location, { contents }: Document): Span {
  let node: unknown = contents;
  let nodeKey: unknown;
  for (const step of path) {
    // A single section stands for a list of one.
    if (step === 0 && isMap(node)) continue;
    const next = isSeq(node) ? { key: undefined, value: node.items[Number(step)] } : fieldOf(node, step);
    if (next?.value === undefined) break;
    [node, nodeKey] = [next.value, next.key];
  }
  const hasText = isScalar(node) && node.value !== null;
  const marked = fieldOf(node, key)?.key ?? (hasText ? node : (nodeKey ?? (isMap(node) ? node.items[0]?.key : node)));
  const [from = 0, to = 0] = (isNode(marked) && marked.range) || [];
  return [from, to];
}

function fieldOf(node: unknown, name: unknown): Pair | undefined {
  return isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === name) : undefined;
}
