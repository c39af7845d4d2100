/** Evaluates bash's string operations, such as `${name%pattern}`. */
import { hasUnknown, UNKNOWN } from "./results.ts";

const VALUE_CHARS_MAX = 256;

/**
 * Whether a value is literal. A glob or a placeholder stands for other text, on which an operation may do more than it
 * does here.
 */
function isExact(value: string): boolean {
  return !/[*?[]|\$\{/.test(value);
}

/**
 * Translates a pattern to a regex. It is null for one with a class, or with so many stars that matching would be slow.
 */
function regexSourceOf(pattern: string): string | null {
  if (/[[(\0]/.test(pattern) || pattern.split("*").length > 2) return null;
  return pattern.replace(/[^\w]/g, (mark) => (mark === "*" ? ".*" : mark === "?" ? "." : `\\${mark}`));
}

function isFollowed(value: string): boolean {
  return value.length <= VALUE_CHARS_MAX && !hasUnknown(value);
}

export function removed(value: string, operator: "#" | "##" | "%" | "%%", pattern: string): string[] {
  const source = regexSourceOf(pattern);
  if (source === null || !isFollowed(value)) return [UNKNOWN];
  const regexes = {
    "#": `^${source.replace(".*", ".*?")}(.*)$`,
    "##": `^${source}(.*)$`,
    "%": `^(.*)${source}$`,
    "%%": `^(.*?)${source}$`,
  };
  const rest = new RegExp(regexes[operator], "s").exec(value)?.[1];
  if (rest !== undefined) return [rest];
  return isExact(value) ? [value] : [value, "*"];
}

export function replaced(value: string, operator: string, pattern: string, replacement: string): string[] {
  const source = regexSourceOf(pattern);
  if (source === null || !isFollowed(value) || replacement.includes("&")) return [UNKNOWN];
  const anchored = `${operator === "/#" ? "^" : ""}${source}${operator === "/%" ? "$" : ""}`;
  const result = value.replace(new RegExp(anchored, operator === "//" ? "gs" : "s"), (found) =>
    found === "" && anchored === source ? "" : replacement,
  );
  return result !== value || isExact(value) || !/[a-z]/i.test(replacement) ? [result] : [value, `*${replacement}*`];
}

export function sliced(value: string, offset: string, length: string | undefined): string[] {
  if (!/^\d+$/.test(offset) || !/^\d*$/.test(length ?? "") || hasUnknown(value)) return [UNKNOWN];
  if (!isExact(value)) return [value, "*"];
  return [value.slice(Number(offset), length === undefined ? undefined : Number(offset) + Number(length))];
}
