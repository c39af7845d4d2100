/** Follows a value from one line to the next when a log, a diff or a search has put a prefix on each line. */
import { endOf, matchFrom, textBefore } from "../matches.ts";

const PREFIX_CHARS_MAX = 256;
const LINE_BREAK = /\r?\n/y;
const NUMBER = / {0,12}\d{1,24}/y;
const PART = / {0,12}\d{1,24}|\D/g;
/** `grep` marks a match with a colon and its context with a dash, and a diff marks its lines with a sign or none. */
const MARKS = ":+- ";

/** What stands before `index` on its line. */
export function lineBefore(text: string, index: number): string {
  const before = textBefore(text, index, PREFIX_CHARS_MAX);
  return before.slice(before.lastIndexOf("\n") + 1);
}

/**
 * The position after the prefix of the line that follows `lineEnd`, if it has the same prefix apart from numbers and
 * marks.
 */
export function afterSamePrefix(text: string, lineEnd: number, prefix: string): number | undefined {
  const lineBreak = matchFrom(LINE_BREAK, text, lineEnd);
  if (lineBreak === null) return undefined;
  let index = endOf(lineBreak);
  for (const part of prefix.match(PART) ?? []) {
    const char = text[index] ?? "\n";
    const isSame = char === part || (MARKS.includes(char) && MARKS.includes(part));
    const length = /\d/.test(part) ? matchFrom(NUMBER, text, index)?.[0].length : Number(isSame);
    if (!length) return undefined;
    index += length;
  }
  return index;
}
