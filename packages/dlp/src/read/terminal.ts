/** Takes out what a terminal or a pager adds to a text: escape sequences, overstruck letters and line numbers. */
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are what this file reads.
import { anyOf } from "../matches.ts";
import { type OffsetMap, rewrite } from "./offset-map.ts";
import { foldLookAlikes } from "./unicode.ts";

const NOT_PLAIN_ASCII = /[^\x01-\x07\t-\x1a\x1c-\x7f]/;
const CONTROL = /[\0\b\x1b\x9b␛]/;
/** Colours and the erasing of a line, which are nearly all of the sequences that programs print. */
const STYLE = /(?:[\x1b␛]\[|\x9b)[\d;:]{0,64}[mK]|\x1b\([B0]/g;
const STYLE_INSIDE_WORD = new RegExp(`[A-Za-z\\d](?:${STYLE.source}){1,8}[A-Za-z\\d]`);
const OTHER_CONTROL = anyOf(
  "g",
  /(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,2}[@-~]/,
  // A model reads a link's target and a window's title too, so only the marks around them go.
  /\x1b(?:\](?:8;[^;\x07\x1b]{0,256};|\d{1,4};)?|[P_^X\\])|\x07/,
  /\x1b[()*+#%][ -~]|\x1b[=>78cDEM]/,
  // A manual page prints a bold letter twice and an underlined one over an underscore.
  /[^\n\b][\b]|\0/,
);
/** A line number as `cat -n`, `nl`, `grep -n`, `bat` and agents' file tools print it. */
const LINE_NUMBER = / {0,8}\d{1,6}(?:\t|→| {1,3}[│|] |[:-](?!\d))/;
const NUMBERED_LINES = new RegExp(`^${LINE_NUMBER.source}[^\\n]*\\n${LINE_NUMBER.source}`);
const LINE_NUMBERS = new RegExp(`(?<![^\\n])${LINE_NUMBER.source}`, "g");

/** The text as a person would read it off a terminal, in ASCII where it looks like ASCII. */
export function plainText(text: string, offsets?: OffsetMap): string {
  if (!NOT_PLAIN_ASCII.test(text)) return text;
  if (!CONTROL.test(text)) return foldLookAlikes(text, offsets);
  const unstyled = rewrite(text, STYLE, "", offsets);
  return foldLookAlikes(rewrite(unstyled, OTHER_CONTROL, replaceControl, offsets), offsets);
}

/** A move of the cursor keeps words or lines apart, as does the zero byte of `env -0`. */
function replaceControl(sequence: string): string {
  if (/^(?:\x1b\[|\x9b).*[ABEFHdf]$|^\x1b[DEM]$|^\0$/.test(sequence)) return "\n";
  return /^(?:\x1b\[|\x9b).*[CG]$|^\x1b[\]P_^X\\]|^\x07$/.test(sequence) ? " " : "";
}

/**
 * A change of colour may fall inside a word, as with `grep`, or be all that keeps two words apart. `plainText` gives
 * the first reading. This gives the second, if it differs.
 */
export function splitAtStyles(text: string): string | undefined {
  return STYLE_INSIDE_WORD.test(text) ? text.replace(STYLE, " ") : undefined;
}

/**
 * Removes line numbers. The first two lines must have them, so that the ids below a table's header are not taken for
 * line numbers.
 */
export function withoutLineNumbers(text: string, offsets?: OffsetMap): string {
  return text.charCodeAt(0) <= 0x39 && NUMBERED_LINES.test(text) ? rewrite(text, LINE_NUMBERS, "", offsets) : text;
}
