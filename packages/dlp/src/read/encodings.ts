import { decodeHTML } from "entities/decode";
import { endOf, matchFrom } from "../matches.ts";

const MAYBE_ENCODED = /[\\%&<]/;
const OPENS_LITERAL = /[{[]\s*"/;
const BACKSLASH_ESCAPE = /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[bfnrt"'\\/._-])/g;
const CONTROL_ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
const PERCENT_ESCAPES = /(?:%[\da-fA-F]{2})+/g;
const INLINE_TAG = /<\/?(?:b|i|u|em|strong|span|code|font|mark|wbr)(?: [^<>]*)?>/gi;
const CELL_START = /<t[dhr](?: [^<>]*)?>\s*/gi;
const CELL_END = /<\/(?:t[dh]|dt)>\s*/gi;
const LINE_END = /<\/(?:tr|dd)>|<br ?\/?>|<\/?t(?:able|head|body)(?: [^<>]*)?>/gi;

/** Undoes backslash escapes, HTML and percent-encoding. An HTML table becomes lines of `cell|cell|`. */
export function decodeLayers(text: string, layersMax: number): { decoded: string; layers: number } {
  let decoded = text;
  let layers = 0;
  while (layers < layersMax) {
    const next = decodeLayer(decoded);
    if (next === decoded) break;
    decoded = next;
    layers++;
    // The escapes inside a literal are its parser's to undo: undone here, they would end its strings early.
    if (OPENS_LITERAL.test(decoded)) break;
  }
  return { decoded, layers };
}

function decodeLayer(text: string): string {
  if (!MAYBE_ENCODED.test(text)) return text;
  let decoded = text;
  if (text.includes("\\")) decoded = decodeBackslashes(decoded);
  if (text.includes("<")) {
    decoded = decoded.replace(INLINE_TAG, "").replace(CELL_START, "").replace(CELL_END, "|").replace(LINE_END, "\n");
  }
  if (text.includes("&")) decoded = decodeHTML(decoded);
  return text.includes("%") ? decoded.replace(PERCENT_ESCAPES, decodePercents) : decoded;
}

export function decodeBackslashes(text: string): string {
  return text.replace(BACKSLASH_ESCAPE, (sequence) => {
    if (sequence.length > 2) return String.fromCharCode(Number.parseInt(sequence.slice(2), 16));
    return CONTROL_ESCAPES[sequence.charAt(1)] ?? sequence.charAt(1);
  });
}

function decodePercents(sequences: string): string {
  return Buffer.from(sequences.replaceAll("%", ""), "hex").toString();
}

/** Nine digits take twelve characters. */
const BASE64_RUN = /(?<![\w+/-])[\w+/-]{12}[\w+/-]*/g;
const BASE64_NEXT_LINE = /\r?\n[ \t]*[\w+/-]+/y;
const WRAPPED_LINE_CHARS_MIN = 60;
const UNREADABLE = /[^\t\n\r -~\xa0-\ufffc]/g;
const SAMPLE_CHARS = 1024;

/** The texts that base64 runs decode to, in either alphabet, on one line or wrapped. Binary content is left out. */
export function base64Texts(text: string): string[] {
  const texts: string[] = [];
  for (let run = matchFrom(BASE64_RUN, text, 0); run; ) {
    const end = endOfWrappedLines(text, run);
    if (isText(text.slice(run.index, Math.min(end, run.index + SAMPLE_CHARS)))) {
      texts.push(Buffer.from(text.slice(run.index, end), "base64").toString());
    }
    run = matchFrom(BASE64_RUN, text, end);
  }
  return texts;
}

function endOfWrappedLines(text: string, run: RegExpExecArray): number {
  const width = run[0].length;
  let end = endOf(run);
  if (width < WRAPPED_LINE_CHARS_MIN || width % 4 !== 0) return end;
  for (let line = matchFrom(BASE64_NEXT_LINE, text, end); line; line = matchFrom(BASE64_NEXT_LINE, text, end)) {
    end = endOf(line);
    if (line[0].trimStart().length !== width) break;
  }
  return end;
}

function isText(base64: string): boolean {
  // Encoded text all but always has a capital after its first character; long words, paths and hashes have none.
  if (!/.[A-Z]/.test(base64)) return false;
  const sample = Buffer.from(base64, "base64").toString();
  return sample.replace(UNREADABLE, "").length >= sample.length * 0.9;
}
