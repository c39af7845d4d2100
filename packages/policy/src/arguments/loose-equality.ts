/**
 * Loose equality between arguments and the values that a policy lists. Each is reduced to comparison keys, and two are
 * equal if they share a key. The listed value's type decides whether they compare as text, numbers or booleans.
 */

import type { Scalar } from "./json.ts";

const BOOLEAN_WORDS = new Map([
  ...["true", "t", "yes", "y", "on", "1"].map((word) => [word, true] as const),
  ...["false", "f", "no", "n", "off", "0"].map((word) => [word, false] as const),
]);

/** Decimal only: `Number` would also take "" and "0x10". */
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/;

function fold(value: Scalar): string {
  return String(value).trim().toLowerCase();
}

export function keyOfListed(listed: Scalar): string {
  if (typeof listed === "string") return `s${fold(listed)}`;
  return typeof listed === "number" ? `n${listed}` : `b${listed}`;
}

export function keysOfValue(value: Scalar): string[] {
  const text = fold(value);
  const keys = [`s${text}`];
  const truth = BOOLEAN_WORDS.get(text);
  if (truth !== undefined) keys.push(keyOfListed(truth));
  const digits = /^[-+.\d]/.test(text) ? text.replace(/(?<=\d)_(?=\d)/g, "") : "";
  if (DECIMAL.test(digits)) keys.push(keyOfListed(Number(digits)));
  return keys;
}
