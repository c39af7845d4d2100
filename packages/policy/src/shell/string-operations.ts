/** What `${name%pattern}` and its like make of a value. */
import { HOLE, hasHole } from "./findings.ts";

const VALUE_CHARS_MAX = 256;

/** A glob or a placeholder stands for other text, on which an operation may do more than it does here. */
function isExact(value: string): boolean {
  return !/[*?[]|\$\{/.test(value);
}

/** Null for a pattern that is not followed: one with a class, or with so many stars that matching would be slow. */
function regexSourceOf(pattern: string): string | null {
  if (/[[(\0]/.test(pattern) || pattern.split("*").length > 2) return null;
  return pattern.replace(/[^\w]/g, (mark) => (mark === "*" ? ".*" : mark === "?" ? "." : `\\${mark}`));
}

function isFollowed(value: string): boolean {
  return value.length <= VALUE_CHARS_MAX && !hasHole(value);
}

export function removed(value: string, operator: "#" | "##" | "%" | "%%", pattern: string): string[] {
  const source = regexSourceOf(pattern);
  if (source === null || !isFollowed(value)) return [HOLE];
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
  if (source === null || !isFollowed(value) || replacement.includes("&")) return [HOLE];
  const anchored = `${operator === "/#" ? "^" : ""}${source}${operator === "/%" ? "$" : ""}`;
  const result = value.replace(new RegExp(anchored, operator === "//" ? "gs" : "s"), (found) =>
    found === "" && anchored === source ? "" : replacement,
  );
  return result !== value || isExact(value) || !/[a-z]/i.test(replacement) ? [result] : [value, `*${replacement}*`];
}

export function sliced(value: string, offset: string, length: string | undefined): string[] {
  if (!/^\d+$/.test(offset) || !/^\d*$/.test(length ?? "") || hasHole(value)) return [HOLE];
  if (!isExact(value)) return [value, "*"];
  return [value.slice(Number(offset), length === undefined ? undefined : Number(offset) + Number(length))];
}
