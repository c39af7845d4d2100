/** From the paths in the server's errors and warnings, as in `rules[r].source.apps[0]: ...`, to places in the text. */

import type { Span } from "@headgate/policy/file";
import { type Document, isMap, isNode, isScalar, isSeq } from "yaml";

type Place = { readonly node: unknown; readonly key?: unknown };
type Match = Place & { readonly rest: string };

/** Where the text lacks a part of the path, as it does a required field, this is the nearest that it has. */
export function spanOf(finding: string, { contents }: Document): Span {
  const { node, key, rest } = follow({ node: contents, rest: `.${finding}` });
  const [, stray] = /^(?:\.policy|\[0\])?: unknown field '(.*?)' \(allowed/.exec(rest) ?? [];
  const strayKey = isMap(node) ? node.items.find((pair) => nameOf(pair.key) === stray)?.key : undefined;
  const hasText = isScalar(node) && node.value !== null;
  const marked = strayKey ?? (hasText ? node : (key ?? (isMap(node) ? node.items[0]?.key : node)));
  const [from = 0, to = 0] = (isNode(marked) && marked.range) || [];
  return [from, to];
}

/** A name may hold dots and colons, so each step that fits is tried. Of two rules with one id, the later is at fault. */
function follow(match: Match): Match {
  let best = match;
  for (const [step, place] of stepsFrom(match)) {
    const rest = match.rest.slice(step.length);
    if (!match.rest.startsWith(step) || !/^(\.|\[|: )/.test(rest)) continue;
    const found = follow({ ...place, rest });
    if (found.rest.length <= best.rest.length) best = found;
  }
  return best;
}

function stepsFrom({ node, key }: Place): [step: string, Place][] {
  if (isSeq(node)) {
    return node.items.map((item, index) => {
      const id = nameOf(key) === "rules" && isMap(item) ? item.get("id") : undefined;
      return [`[${typeof id === "string" && id !== "" ? id : index}]`, { node: item }];
    });
  }
  if (!isMap(node)) return [];
  const fields = node.items.map(({ key, value }): [string, Place] => [`.${nameOf(key)}`, { node: value, key }]);
  // A lone section stands for a list of one.
  return [...fields, ["[0]", { node, key }]];
}

function nameOf(key: unknown): string {
  return isScalar(key) ? String(key.value) : "";
}
