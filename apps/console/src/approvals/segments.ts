/**
 * Splits a text into plain segments and segments that a reader would miss: invisible characters, padding and long
 * repeats. Joining the segments gives the original text.
 */
import { UNPRINTABLE } from "@headgate/common/invisible-characters";

export type Segment = { readonly kind: "plain" | "hidden" | "padding" | "repeat"; readonly text: string };

const PICTURE = String.raw`\p{Extended_Pictographic}(?:\uFE0F|\p{Emoji_Modifier})?`;
const ALTERNATIVES = [
  String.raw`(?<space>(?:[ \t\n]|\r\n){1,10000})`,
  String.raw`(?<hidden>(?:(?![\t\n]|\r\n)${UNPRINTABLE.source}|(?<=\p{M}{3})\p{M}){1,10000})`,
  String.raw`(?<repeat>(?<unit>[^]{1,8}?)\k<unit>{49,10000})`,
  // Emoji contain joiners and variation selectors. Matching them here keeps ordinary mail from raising a warning.
  String.raw`${PICTURE}(?:\u200D${PICTURE}){0,3}`,
];
const NOTABLE = new RegExp(ALTERNATIVES.join("|"), "gu");
const HAS_HIDDEN = new RegExp(`(?![\t\n])${UNPRINTABLE.source}`, "u");

const BREAKS_MAX = 3;
const INDENT_COLUMNS_MAX = 40;
const GAP_COLUMNS_MAX = 15;
/** Two trailing spaces are allowed, because Markdown uses them for a line break. */
const TRAILING_SPACES_MAX = 2;

const columnsOf = (blanks: string): number => blanks.replaceAll("\t", "    ").length;

function isPadding(space: string, isAtStart: boolean, isAtEnd: boolean): boolean {
  if (isAtEnd) return !/^\r?\n$/.test(space);
  if (isAtStart || space.length === 1) return isAtStart;
  const [last = "", ...ended] = space.split(/\r?\n/).reverse();
  if (ended.length === 0) return columnsOf(last) > GAP_COLUMNS_MAX;
  const hasTrailingSpace = ended.some((blanks) => columnsOf(blanks) > TRAILING_SPACES_MAX);
  return hasTrailingSpace || ended.length > BREAKS_MAX || columnsOf(last) > INDENT_COLUMNS_MAX;
}

export function splitSegments(text: string): Segment[] {
  const segments: Segment[] = [];
  let plainFrom = 0;
  for (const { 0: found, index, groups = {} } of text.matchAll(NOTABLE)) {
    const end = index + found.length;
    const isPadded = groups.space !== undefined && isPadding(found, index === 0, end === text.length);
    const kind = groups.hidden ? "hidden" : groups.repeat ? "repeat" : isPadded ? "padding" : null;
    if (kind === null) continue;
    if (index > plainFrom) segments.push({ kind: "plain", text: text.slice(plainFrom, index) });
    segments.push({ kind, text: found });
    plainFrom = end;
  }
  if (plainFrom < text.length) segments.push({ kind: "plain", text: text.slice(plainFrom) });
  return segments;
}

export function hidesCharacters({ kind, text }: Segment): boolean {
  return kind === "hidden" || (kind === "repeat" && HAS_HIDDEN.test(text));
}

/** Returns the shortest text that the given text repeats. */
export function repeatedUnit(repeat: string): string {
  return repeat.slice(0, (repeat + repeat).indexOf(repeat, 1));
}

/**
 * Decodes Unicode tag characters, which mirror ASCII and are invisible to a person but readable by a model. Returns an
 * empty string if there are none.
 */
export function decodeTagCharacters(hidden: string): string {
  const tags = hidden.match(/[\u{E0020}-\u{E007E}]/gu) ?? [];
  return tags.map((tag) => String.fromCodePoint((tag.codePointAt(0) ?? 0) - 0xe0000)).join("");
}
