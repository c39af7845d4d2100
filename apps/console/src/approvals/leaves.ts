/**
 * Flattens a call's JSON arguments into a list of values with their paths. It avoids JSON.parse, which would round a
 * 64-bit id and show the approver a different one.
 */

/** A path, as a linked list from its last key or index up to the root. */
export type Step = { readonly key: string | number; readonly parent: Step | null };

/**
 * A value and its path. `text` is the content of a string, or the JSON of a number, a constant or an empty container.
 */
export type Leaf = { readonly at: Step | null; readonly isString: boolean; readonly text: string };

const PLAIN_KEY = /^[A-Za-z_$][\w$-]*$/;

const parentOf = (step: Step | null): Step | null => step?.parent ?? null;

function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json[at] !== '"') at += json[at] === "\\" ? 2 : 1;
  return at + 1;
}

/** Lists the values in a JSON text. The text must have no whitespace between tokens, like the canonical form. */
export function leavesOf(json: string): Leaf[] {
  const leaves: Leaf[] = [];
  const word = /\[\]|\{\}|[^[\]{},:"]+/y;
  let at: Step | null = null;
  for (let index = 0; index < json.length; ) {
    const character = json.charAt(index);
    word.lastIndex = index;
    const [literal] = word.exec(json) ?? [];
    const end = character === '"' ? endOfString(json, index) : index + (literal?.length ?? 1);
    const parent = parentOf(at);
    if (literal) leaves.push({ at, isString: false, text: literal });
    else if (character === "[" || character === "{") at = { key: character === "[" ? 0 : "", parent: at };
    else if (character === "]" || character === "}") at = parent;
    else if (character === "," && typeof at?.key === "number") at = { key: at.key + 1, parent };
    else if (character === '"') {
      const text: string = JSON.parse(json.slice(index, end));
      if (json[end] === ":") at = { key: text, parent };
      else leaves.push({ at, isString: true, text });
    }
    index = end;
  }
  return leaves;
}

/** Writes a path as in `a.b[0]`. A key that could be mistaken for several steps is quoted. */
export function pathOf(step: Step | null): string {
  if (!step) return "";
  const { key, parent } = step;
  if (typeof key === "number") return `${pathOf(parent)}[${key}]`;
  if (!PLAIN_KEY.test(key)) return `${pathOf(parent)}["${key.replace(/["\\]/g, "\\$&")}"]`;
  return parent ? `${pathOf(parent)}.${key}` : key;
}

/** Lists each distinct object key once, however many values are under it. */
export function keysOf(leaves: readonly Leaf[]): string[] {
  const steps = new Set<Step>();
  for (const leaf of leaves) for (let at = leaf.at; at && !steps.has(at); at = at.parent) steps.add(at);
  return [...new Set([...steps].map(({ key }) => key))].filter((key) => typeof key === "string");
}
