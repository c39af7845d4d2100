/** Normalises Unicode characters that could disguise a finding, such as full-width digits and zero-width spaces. */

import type { OffsetMap } from "./offset-map.ts";

const NON_ASCII = /[^\0-\x7f]/;
const EACH_NON_ASCII = /[^\0-\x7f]/gu;
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Me}]|[\u0300-\u036f]/u;
const DASH = /[\p{Dash}\u2043\u02d7\u2500\u30fc\uff70]/u;
const SPACE = /[\p{Zs}\u2800]/u;
const DIGIT = /\p{Nd}/u;
/** These mark footnotes: "536-90-4399¹" does not end in a fifth digit. */
const SUPERSCRIPT = /[²³¹⁰-⁹]/;
const DOT = /[·・•‧∙⋅]/;
const PUNCTUATION = new Map(Object.entries({ "‘": "'", "’": "'", "“": '"', "”": '"', "\u2028": "\n", "\u2029": "\n" }));

/**
 * Cyrillic and Greek letters, above the Latin ones that they look like. They are replaced only beside a Latin letter.
 */
const HOMOGLYPHS = "аеорсухѕіјАВЕКМНОРСТХЅІЈοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ";
const LATIN = "aeopcyxsijABEKMHOPCTXSIJoABEZHIKMNOPTYX";
const GREEK_OR_CYRILLIC = /[\u0391-\u0458]/;
const HOMOGLYPHS_IN_LATIN = new RegExp(`(?<=[A-Za-z])[${HOMOGLYPHS}]{1,8}|[${HOMOGLYPHS}]{1,8}(?=[A-Za-z])`, "g");

const KEEP = -1;
const DROP = -2;
/** A cache by code point. An entry is 0 until it is first needed, and then `KEEP`, `DROP` or an ASCII code. */
const folded = new Int8Array(0x110000);

/**
 * Rewrites characters that read as ASCII to ASCII, and drops the invisible ones. It goes a character at a time because
 * normalising a whole text is quadratic in a run of combining marks, and can make it 18 times as long.
 */
export function foldLookAlikes(text: string, offsets?: OffsetMap): string {
  if (!NON_ASCII.test(text)) return text;
  if (offsets) return foldHomoglyphs(offsets.replace(text, EACH_NON_ASCII, foldChar));
  const bytes = Buffer.allocUnsafe(text.length * 2);
  let length = 0;
  let changed = false;
  for (let index = 0; index < text.length; index++) {
    const point = text.codePointAt(index) ?? 0;
    const fold = point < 0x80 ? KEEP : foldOf(point);
    if (fold !== KEEP) {
      changed = true;
      if (point > 0xffff) index++;
      if (fold === DROP) continue;
    }
    const unit = fold === KEEP ? text.charCodeAt(index) : fold;
    bytes[length++] = unit;
    bytes[length++] = unit >> 8;
  }
  return foldHomoglyphs(changed ? bytes.toString("utf16le", 0, length) : text);
}

function foldHomoglyphs(text: string): string {
  return GREEK_OR_CYRILLIC.test(text) ? text.replace(HOMOGLYPHS_IN_LATIN, toLatin) : text;
}

function foldChar(char: string): string {
  const fold = foldOf(char.codePointAt(0) ?? 0);
  if (fold === DROP) return "";
  return fold === KEEP ? char : String.fromCharCode(fold);
}

function toLatin(homoglyphs: string): string {
  return Array.from(homoglyphs, (homoglyph) => LATIN.charAt(HOMOGLYPHS.indexOf(homoglyph))).join("");
}

function foldOf(point: number): number {
  folded[point] ||= computeFold(point);
  return folded[point];
}

function computeFold(point: number): number {
  const char = String.fromCodePoint(point);
  if (INVISIBLE.test(char)) return DROP;
  if (SUPERSCRIPT.test(char)) return KEEP;
  const ascii = asciiFor(char, point);
  return ascii.length === 1 && !NON_ASCII.test(ascii) ? ascii.charCodeAt(0) : KEEP;
}

function asciiFor(char: string, point: number): string {
  if (DASH.test(char)) return "-";
  if (SPACE.test(char)) return " ";
  if (DOT.test(char)) return ".";
  if (!DIGIT.test(char)) return PUNCTUATION.get(char) ?? char.normalize("NFKC");
  // Unicode keeps every script's digits in runs of ten that start at zero.
  let zero = point;
  while (DIGIT.test(String.fromCodePoint(zero - 1))) zero--;
  return String((point - zero) % 10);
}
