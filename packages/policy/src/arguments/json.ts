/** Reads the JSON that is embedded in string arguments, and lists the keys and scalars of JSON values. */

import type { Json, JsonObject } from "@headgate/common/json";

export type { Json, JsonObject };
export type Scalar = boolean | number | string;

export function isJsonList(value: Json): value is readonly Json[] {
  return Array.isArray(value);
}

const SHORT_TEXT_CHARS_MAX = 128;
const STRING = /"(?:[ !#-[\]-\uffff]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"/g;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/g;
const FLAT_CONTAINER = /\[(?:[0'](?:,[0'])*)?\]|\{(?:':[0'](?:,':[0'])*)?\}/g;

/** Tests JSON's grammar without parsing, by reducing each string to `'` and every other value to `0`, inside out. */
function isWellFormed(text: string): boolean {
  let outline = text.replaceAll("'", "_").replace(STRING, "'");
  outline = outline.replace(LITERAL, "0").replace(/[ \t\r\n]+/g, "");
  for (let previous = ""; previous !== outline; ) [previous, outline] = [outline, outline.replace(FLAT_CONTAINER, "0")];
  return outline === "0" || outline === "'";
}

/** The most layers of encoding that are decoded. Each costs a pass over the text, and honest calls have far fewer. */
export const LAYERS_MAX = 8;

/** Whether a text starts like a list or an object, or like a quoted string that may contain one. */
export function mayHoldJson(text: string): boolean {
  return /^\s*(?:[[{]|"\s*[[{\\])/.test(text);
}

/**
 * Parses a string that contains JSON, or returns undefined. Models often send a list or an object as text, and tool
 * servers unpack it. If it was encoded more than once, the result is another string.
 */
export function embeddedJson(text: string): Json | undefined {
  if (!mayHoldJson(text)) return undefined;
  // A failed parse is slow enough that a body full of short malformed strings would take many seconds.
  if (text.length <= SHORT_TEXT_CHARS_MAX && !isWellFormed(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether `text` repeats a key. Parsing it gave `json`, which has the last value, and a server may take another. */
export function repeatsKey(text: string, json: Json): boolean {
  let quoteCount = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === '"') quoteCount++;
  }
  return quoteCount / 2 > keysOf(json).length + leavesOf(json).filter((leaf) => typeof leaf === "string").length;
}

const TOKEN = new RegExp(`${STRING.source}(\\s*:)?|${LITERAL.source}`, "g");

/** Lists every scalar in a valid JSON text, including those under a repeated key, which parsing would drop. */
export function scalarsWrittenIn(text: string): Scalar[] {
  return Array.from(text.matchAll(TOKEN)).flatMap(([token, colon]) => (colon ? [] : (JSON.parse(token) ?? [])));
}

/** Lists every scalar at any depth, in no particular order. */
export function leavesOf(root: Json): Scalar[] {
  const leaves: Scalar[] = [];
  const pending = [root];
  for (let value = pending.pop(); value !== undefined; value = pending.pop()) {
    if (typeof value !== "object") leaves.push(value);
    else if (value !== null) for (const child of isJsonList(value) ? value : Object.values(value)) pending.push(child);
  }
  return leaves;
}

/** Lists the keys of every object, at any depth. */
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
