/**
 * Makes names safe to show. Agents choose them, so two that differ must not look alike, and a long one must not push
 * the rest out of sight.
 */
import { escapeOf, HIDDEN_IN_NAME } from "@headgate/common/invisible-characters";
import type { Glyph } from "@headgate/replay/wording";
import stringWidth from "string-width";

const HIDDEN = new RegExp(HIDDEN_IN_NAME, "uy");

const ELLIPSIS: Glyph = { text: "…", isEscape: false };

function glyphsOf(text: string): Glyph[] {
  return Array.from(text.matchAll(/./gsu), ({ 0: character, index }) => {
    HIDDEN.lastIndex = index;
    return HIDDEN.test(text) ? { text: escapeOf(character), isEscape: true } : { text: character, isEscape: false };
  });
}

/** Splits a name into glyphs, and shortens it to fit. The middle is cut, because names often share a beginning. */
export function clip(text: string, columnsMax = Number.POSITIVE_INFINITY): Glyph[] {
  const glyphs = glyphsOf(text);
  if (countFitting(glyphs, columnsMax) === glyphs.length) return glyphs;
  const tailColumns = Math.floor((columnsMax - 1) / 3);
  const head = countFitting(glyphs, columnsMax - 1 - tailColumns);
  const tail = countFitting(glyphs.toReversed(), tailColumns);
  return [...glyphs.slice(0, head), ELLIPSIS, ...glyphs.slice(glyphs.length - tail)];
}

/** Gives the name as plain text that is safe to print. */
export function visible(text: string, columnsMax?: number): string {
  return clip(text, columnsMax)
    .map((glyph) => glyph.text)
    .join("");
}

function countFitting(glyphs: readonly Glyph[], columnsMax: number): number {
  if (columnsMax === Number.POSITIVE_INFINITY) return glyphs.length;
  let columns = 0;
  const first = glyphs.findIndex(({ text }) => {
    columns += stringWidth(text);
    return columns > columnsMax;
  });
  return first === -1 ? glyphs.length : first;
}
