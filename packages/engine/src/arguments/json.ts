export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };
export type Scalar = boolean | number | string;

export function isJsonList(value: Json): value is readonly Json[] {
  return Array.isArray(value);
}

const SHORT_TEXT_CHARS_MAX = 128;
const STRING = /"(?:[ !#-[\]-\uffff]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"/g;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/g;
const FLAT_CONTAINER = /\[(?:[0'](?:,[0'])*)?\]|\{(?:':[0'](?:,':[0'])*)?\}/g;

/** Folds JSON's grammar up from the leaves, with `'` for a string and `0` for any other value. */
function isWellFormed(text: string): boolean {
  let outline = text.replaceAll("'", "_").replace(STRING, "'");
  outline = outline.replace(LITERAL, "0").replace(/[ \t\r\n]+/g, "");
  for (let previous = ""; previous !== outline; ) [previous, outline] = [outline, outline.replace(FLAT_CONTAINER, "0")];
  return outline === "0";
}

/** The list or object that a string holds, if any. Models often send one as text, and tool servers unpack it. */
export function embeddedJson(text: string): Json | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  // A failed parse is slow enough that a body full of short malformed strings would take many seconds.
  if (text.length <= SHORT_TEXT_CHARS_MAX && !isWellFormed(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Every scalar at any depth, in no set order. */
export function leavesOf(root: Json): Scalar[] {
  const leaves: Scalar[] = [];
  const pending = [root];
  for (let value = pending.pop(); value !== undefined; value = pending.pop()) {
    if (typeof value !== "object") leaves.push(value);
    else if (value !== null) for (const child of isJsonList(value) ? value : Object.values(value)) pending.push(child);
  }
  return leaves;
}

/** Every object's keys, at any depth. */
export function keysOf(root: Json): string[] {
  const keys: string[] = [];
  const pending = [root];
  for (let value = pending.pop(); value !== undefined; value = pending.pop()) {
    if (typeof value !== "object" || value === null) continue;
    if (!isJsonList(value)) for (const key of Object.keys(value)) keys.push(key);
    for (const child of Object.values(value)) pending.push(child);
  }
  return keys;
}
