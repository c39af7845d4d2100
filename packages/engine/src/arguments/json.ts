export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };
export type Scalar = boolean | number | string;

export function isJsonList(value: Json): value is readonly Json[] {
  return Array.isArray(value);
}

/** The list or object that a string holds, if any. Models often send one as text, and tool servers unpack it. */
export function embeddedJson(text: string): Json | undefined {
  if (!/^\s*(?:\{\s*"|\[\s*(?:[-\d"[{]|true|false|null))/.test(text) || !/[\]}]$/.test(text.trimEnd()))
    return undefined;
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
