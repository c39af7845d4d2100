/**
 * Flattens a call's JSON arguments into a list of values with their paths. It avoids JSON.parse, which would round a
 * 64-bit id and show the approver a different one.
 */

/** A path, as a linked list from its last key or index up to the root. */
export type PathNode = { readonly key: string | number; readonly parent: PathNode | null };

/**
 * A value and its path. `text` is the content of a string, or the JSON of a number, a constant or an empty container.
 */
export type JsonEntry = { readonly at: PathNode | null; readonly isString: boolean; readonly text: string };

const PLAIN_KEY = /^[A-Za-z_$][\w$-]*$/;

const parentOf = (step: PathNode | null): PathNode | null => step?.parent ?? null;

function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json[at] !== '"') at += json[at] === "\\" ? 2 : 1;
  return at + 1;
}

/** Lists the values in a JSON text. The text must have no whitespace between tokens, like the canonical form. */
export function flattenJson(json: string): JsonEntry[] {
  const entries: JsonEntry[] = [];
  const word = /\[\]|\{\}|[^[\]{},:"]+/y;
  let at: PathNode | null = null;
  for (let index = 0; index < json.length; ) {
    const character = json.charAt(index);
    word.lastIndex = index;
    const [literal] = word.exec(json) ?? [];
    const end = character === '"' ? endOfString(json, index) : index + (literal?.length ?? 1);
    const parent = parentOf(at);
    if (literal) entries.push({ at, isString: false, text: literal });
    else if (character === "[" || character === "{") at = { key: character === "[" ? 0 : "", parent: at };
    else if (character === "]" || character === "}") at = parent;
    else if (character === "," && typeof at?.key === "number") at = { key: at.key + 1, parent };
    else if (character === '"') {
      const text: string = JSON.parse(json.slice(index, end));
      if (json[end] === ":") at = { key: text, parent };
      else entries.push({ at, isString: true, text });
    }
    index = end;
  }
  return entries;
}

/** Writes a path as in `a.b[0]`. A key that could be mistaken for several steps is quoted. */
export function formatPath(step: PathNode | null): string {
  if (!step) return "";
  const { key, parent } = step;
  if (typeof key === "number") return `${formatPath(parent)}[${key}]`;
  if (!PLAIN_KEY.test(key)) return `${formatPath(parent)}["${key.replace(/["\\]/g, "\\$&")}"]`;
  return parent ? `${formatPath(parent)}.${key}` : key;
}

/** Lists each distinct object key once, however many values are under it. */
export function keysOf(entries: readonly JsonEntry[]): string[] {
  const steps = new Set<PathNode>();
  for (const entry of entries) for (let at = entry.at; at && !steps.has(at); at = at.parent) steps.add(at);
  return [...new Set([...steps].map(({ key }) => key))].filter((key) => typeof key === "string");
}
