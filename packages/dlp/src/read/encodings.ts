/** Decodes the encodings that may hide a finding: backslash escapes, HTML, percent-encoding and base64. */

import { decodeHTML } from "entities/decode";
import { createRunSearch, endOf, matchFrom, type Range } from "../matches.ts";
import { afterSamePrefix, lineBefore } from "./line-prefix.ts";
import { type OffsetMap, rewrite } from "./offset-map.ts";

/** The most layers that are decoded. Each may be as long as the output, so this bound keeps the cost linear. */
export const LAYERS_MAX = 12;

const MAYBE_ENCODED = /[\\%&<^#]/;
/** A colour as `cat -v`, syslog and a script write it. */
export const ESCAPED_STYLE = /(?:\^\[|\\0?33|\\[eE]|#033)(?:\[[\d;]{0,64}[mK]|\(B)/g;
const OPENS_LITERAL = /[{[]\s*"/;
const BACKSLASH_ESCAPE = /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[bfnrt"'\\/._-])/g;
const CONTROL_ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
const PERCENT_ESCAPES = /(?:%[\da-fA-F]{2})+/g;
/** With an offset map, characters are decoded one at a time, so that masking can keep the ones around a value. */
const PERCENT_CHAR = /%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|%[\da-f]{2}/gi;
const ENTITY = /&(?:#\d+|#x[\da-f]+|[a-z\d]+);?/gi;
const INLINE_TAG = /<\/?(?:b|i|u|em|strong|span|code|font|mark|wbr)(?: [^<>]*)?>/gi;
const CELL_START = /<t[dhr](?: [^<>]*)?>\s*/gi;
const CELL_END = /<\/(?:t[dh]|dt)>\s*/gi;
const LINE_END = /<\/(?:tr|dd)>|<br ?\/?>|<\/?t(?:able|head|body)(?: [^<>]*)?>/gi;
const TAGS = [
  [INLINE_TAG, ""],
  [CELL_START, ""],
  [CELL_END, "|"],
  [LINE_END, "\n"],
] as const;

/** Undoes backslash escapes, HTML and percent-encoding. An HTML table becomes lines of `cell|cell|`. */
export function decodeLayers(
  text: string,
  layersMax: number,
  offsets?: OffsetMap,
): { decoded: string; layers: number } {
  let decoded = text;
  let layers = 0;
  while (layers < layersMax) {
    const next = decodeLayer(decoded, offsets);
    if (next === decoded) break;
    decoded = next;
    layers++;
    // A literal's escapes are left to its parser. Decoded here, they would end its strings early.
    if (OPENS_LITERAL.test(decoded)) break;
  }
  return { decoded, layers };
}

function decodeLayer(text: string, offsets: OffsetMap | undefined): string {
  if (!MAYBE_ENCODED.test(text)) return text;
  let decoded = rewrite(text, ESCAPED_STYLE, "", offsets);
  if (text.includes("\\")) decoded = decodeBackslashes(decoded, offsets);
  if (text.includes("<")) {
    for (const [tag, replacement] of TAGS) decoded = rewrite(decoded, tag, replacement, offsets);
  }
  if (text.includes("&")) decoded = offsets ? offsets.replace(decoded, ENTITY, decodeHTML) : decodeHTML(decoded);
  return text.includes("%")
    ? rewrite(decoded, offsets ? PERCENT_CHAR : PERCENT_ESCAPES, decodePercents, offsets)
    : decoded;
}

/** Undoes the backslash escapes of JSON, JavaScript and Python. */
export function decodeBackslashes(text: string, offsets?: OffsetMap): string {
  return rewrite(text, BACKSLASH_ESCAPE, decodeBackslash, offsets);
}

function decodeBackslash(sequence: string): string {
  if (sequence.length > 2) return String.fromCharCode(Number.parseInt(sequence.slice(2), 16));
  return CONTROL_ESCAPES[sequence.charAt(1)] ?? sequence.charAt(1);
}

function decodePercents(sequences: string): string {
  return Buffer.from(sequences.replaceAll("%", ""), "hex").toString();
}

/** The shortest run that is decoded. The nine digits of an SSN take twelve characters. */
const BASE64_CHARS_MIN = 12;
const nextBase64 = createRunSearch(/[\w+/-]/, BASE64_CHARS_MIN);
const BASE64_NEXT_LINE = /\r?\n[ \t]*[\w+/-]+/y;
const BASE64_TO_LINE_END = /[\w+/-]+(?==*(?:[\r\n]|$))/y;
const WRAPPED_LINE_CHARS_MIN = 60;
const UNREADABLE = /[^\t\n\r -~\xa0-\ufffc]/g;
const SAMPLE_CHARS = 1024;

/** The base64 runs that decode to text, in either alphabet, on one line or wrapped. Binary content is left out. */
export function base64Runs(text: string): (Range & { decoded: string })[] {
  const runs: (Range & { decoded: string })[] = [];
  for (let run = nextBase64(text, 0); run; ) {
    const { start, end, base64 } = wrappedRun(text, run);
    if (isText(base64.slice(0, SAMPLE_CHARS))) {
      const padding = /^=*/.exec(text.slice(end, end + 2))?.[0].length ?? 0;
      runs.push({ start, end: end + padding, decoded: Buffer.from(base64, "base64").toString() });
    }
    run = nextBase64(text, end);
  }
  return runs;
}

/** Extends a run over the lines that continue it, after blanks or after the same prefix as its own line has. */
function wrappedRun(text: string, run: Range): Range & { base64: string } {
  // The sign of a line in a diff is a character of base64 too.
  const start = (run.end - run.start) % 4 === 1 && "+-".includes(text.charAt(run.start)) ? run.start + 1 : run.start;
  let end = run.end;
  const width = end - start;
  let base64 = text.slice(start, end);
  if (width < WRAPPED_LINE_CHARS_MIN || width % 4 !== 0 || !/[\r\n]/.test(text.charAt(end)))
    return { start, end, base64 };
  const prefix = lineBefore(text, start);
  for (let line = nextLine(text, end, prefix); line; line = nextLine(text, end, prefix)) {
    end = line.end;
    base64 += line.base64;
    if (line.base64.length !== width) break;
  }
  return { start, end, base64 };
}

function nextLine(text: string, lineEnd: number, prefix: string): { end: number; base64: string } | undefined {
  const start = prefix.trim() === "" ? undefined : afterSamePrefix(text, lineEnd, prefix);
  const prefixed = start === undefined ? null : matchFrom(BASE64_TO_LINE_END, text, start);
  const line = prefixed ?? matchFrom(BASE64_NEXT_LINE, text, lineEnd);
  return line ? { end: endOf(line), base64: line[0].trimStart() } : undefined;
}

function isText(base64: string): boolean {
  // Encoded text all but always has a capital after its first character; long words, paths and hashes have none.
  if (!/.[A-Z]/.test(base64)) return false;
  const sample = Buffer.from(base64, "base64").toString();
  return sample.replace(UNREADABLE, "").length >= sample.length * 0.9;
}
