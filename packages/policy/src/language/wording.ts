/** Helpers for the wording of errors and advice. */

import { distance } from "fastest-levenshtein";

const SHOWN_CHARS_MAX = 80;
const SHOWN_NAMES_MAX = 10;

/** Shortens and escapes text from a policy, so that it is safe in a one-line message. */
export function printable(text: string): string {
  const shown = text.length > SHOWN_CHARS_MAX ? `${text.slice(0, SHOWN_CHARS_MAX).toWellFormed()}…` : text;
  return shown.replace(/(?! )[\p{Cc}\p{Cf}\p{Z}]/gu, escaped);
}

/** Escapes a character as JSON would. `JSON.stringify` does this only for the first 32 control characters. */
function escaped(character: string): string {
  if (character < " ") return JSON.stringify(character).slice(1, -1);
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Shows any value briefly, for an error message. */
export function describeValue(value: unknown): string {
  if (typeof value === "string") return `'${printable(value)}'`;
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

/** Returns "; did you mean 'x'?" for the nearest of the names, or "" if none is close. */
export function didYouMean(written: unknown, names: Iterable<string>): string {
  if (typeof written !== "string" || written === "" || written.length > SHOWN_CHARS_MAX) return "";
  const typed = written.toLowerCase();
  let nearest: string | undefined;
  let editsMin = Number.POSITIVE_INFINITY;
  for (const name of names) {
    if (name.length > SHOWN_CHARS_MAX) continue;
    const known = name.toLowerCase();
    const edits = distance(typed, known);
    const isClose = edits <= Math.ceil(typed.length / 3) && edits < typed.length;
    const isPart = Math.min(typed.length, known.length) >= 3 && (known.includes(typed) || typed.includes(known));
    if ((isClose || isPart) && edits < editsMin) [nearest, editsMin] = [name, edits];
  }
  return nearest === undefined ? "" : `; did you mean '${printable(nearest)}'?`;
}

/** Returns "; did you mean ...?" for one name or a list of them, or "" for none. */
export function likelyMeaning(names: readonly string[]): string {
  if (names.length <= 1) return names[0] ? `; did you mean ${describeValue(names[0])}?` : "";
  const shown = names.slice(0, SHOWN_NAMES_MAX).map((name) => `"${printable(name)}"`);
  return `; did you mean the list [${shown.join(", ")}${names.length > shown.length ? ", …" : ""}]?`;
}

/** Joins the first few items, and counts the rest. */
export function joinFirst(items: readonly unknown[], separator: string, shownMax = 5): string {
  const more = items.length > shownMax ? [`${items.length - shownMax} more`] : [];
  return [...items.slice(0, shownMax), ...more].join(separator);
}
