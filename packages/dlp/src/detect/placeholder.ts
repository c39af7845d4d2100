/** Headgate's own placeholder, and the test for values that only stand in for real ones. */

import { anyOf } from "../matches.ts";

/** The text that masking puts in a value's place. */
export const PLACEHOLDER = "<headgate:masked>";

const STAND_IN = anyOf(
  "i",
  /example|placeholder|redacted|change[-_ ]?(?:me|it|this)|replace[-_ ]?(?:me|with|this)/,
  /(?<![a-z])(?:your|dummy|sample|fake|insert|todo)[-_ ]|[-_]here$/,
  /x{5}|\*{3}|\.{3}|…|0{9}/,
  /^(?:null|none|nil|undefined|true|false|unknown|string|text|varchar|number|required|optional|hidden|n\/a)$/,
);
const TEMPLATE = /\$\{|\$\(|\{\{|#\{|<%|^\$[A-Za-z_][A-Za-z_:]*\d?$|^\$[A-Z_][A-Z\d_]*$|^%\w+%$|^%\(|^[<[{(].*[>\]})]$/;

/** Whether a value only stands in for a real one: a mask, a sample, a type or a variable in a template. */
export function isPlaceholder(value: string): boolean {
  return value.includes(PLACEHOLDER) || STAND_IN.test(value) || TEMPLATE.test(value);
}
