/** Finds `name: value` and `name=value` pairs in running text. */

import { type FieldKind, type FieldSink, kindBefore, kindOfName, kindWithin } from "../field-kinds.ts";
import { endOf, matchFrom, textBefore } from "../matches.ts";
import { afterSamePrefix, lineBefore } from "./line-prefix.ts";
import { SECRETS, UNQUOTED_CHARS_MAX, WholeValueReader } from "./whole-value.ts";

/** What separates a name from its value. The comma is that of a call such as `define("DB_PASSWORD", "…")`. */
const SEPARATOR = /:=|=>|:(?![:/])|=(?!=)(?<![=!<>]=)|>(?<=<[\w:.-]{2,40}>)|,(?= ?["'])(?<=\w\(["'][\w.-]{2,40}["'],)/g;
/** Markdown emphasis, a declared type and YAML's block marks may come between a separator and its value. */
const LEAD = /(?:\*\*)?[ \t]*(?:[Ss]tr(?:ing)? = |[|>]-?(?=\r?\n))?/y;
const QUOTED = /[bfru]?(?:"([^"\n]{0,512})"|'([^'\n]{0,512})'|`([^`\n]{0,512})`)/y;
/** A value ends with its line, or where the next pair starts. */
const NEXT_PAIR = /[,;&|]? [\w-]{1,32}(?: \w{1,16}){0,2}: |[,;& ] ?[\w.-]{1,32}=[^=]|<\//;
const UNQUOTED = new RegExp(`["'\`]?((?:(?!${NEXT_PAIR.source})[^\\r\\n]){0,${UNQUOTED_CHARS_MAX}})`, "y");
const INDENT = /[ \t]*(-[ \t]+)?/y;
/**
 * The key at the end of a line. What is left without it and its indentation is the line's prefix, as in a log or a
 * diff.
 */
const INDENTED_KEY = /(?<=[\s:+|>\])-])["']?[A-Za-z_][\w.-]{0,64}["']?$/;
/**
 * A line that is not the value of the key above it. Outside quotes and blocks, a secret is alone on its line, while `if
 * not password:` is followed by a statement or by the next match of `grep`.
 */
const OTHER_LINE = /\S\s+(?!#|\/\/)\S|^[\w./@-]+:\d+:|^[\w./-]*\.[a-z]{1,5}(?::|-\d+-)|^\d{1,6}:[A-Za-z_]{2}/;
const KEY = /["']?[\w .-]{1,64}["']?:(?:\s|$)/y;
/** The token in the URL of a README's badge is there to be published. */
const BADGE = /\.svg\?token$/;
const RECORD_GAP_CHARS_MAX = 300;
const RECORD_BREAK = /\}[\s,]*\{|\n- (?=[a-z_]+:[^\n]*\n {2}\w)|\n---/;
/** A record has at most one field of each of these kinds, so a second one starts the next record. */
const ONCE_PER_RECORD = new Set<FieldKind>(["name", "birthDate"]);

/** Reads the pairs of a text, as YAML, env files, query strings, XML, logs and forms write them. */
export function readPairs<Record>(text: string, sink: FieldSink<Record>): void {
  let separator = matchFrom(SEPARATOR, text, 0);
  if (separator === null) return;
  let record = sink.openRecord();
  const seen = new Set<FieldKind>();
  const wordEnds = new Map<FieldKind, number>();
  const whole = new WholeValueReader(text);
  let previousIndex = 0;
  /** The kind that the previous pair passes on: that of a parent key, or the one named by `name: ssn`. */
  let inherited: FieldKind | undefined;

  for (; separator; separator = matchFrom(SEPARATOR, text, endOf(separator))) {
    const own = kindBefore(text, separator.index);
    const kind = kindWithin(inherited, own);
    // The colons of a time or of a file's name and line are only the prefix of a line.
    if (inherited !== undefined && isInPrefix(text, separator.index, own)) continue;
    inherited = undefined;
    if (kind === undefined || (kind === "token" && BADGE.test(textBefore(text, separator.index, 12)))) continue;

    if (kind === "password" && endsBase64(text, separator)) continue;

    // In "password=password=…" every value contains all the later ones, and reading the first is enough.
    if (separator.index < (wordEnds.get(kind) ?? 0)) continue;

    const gap = text.slice(previousIndex, separator.index);
    if (gap.length > RECORD_GAP_CHARS_MAX || seen.has(kind) || RECORD_BREAK.test(gap)) {
      sink.closeRecord(record);
      record = sink.openRecord();
      seen.clear();
    }
    previousIndex = separator.index;

    const start = endOf(separator) + (matchFrom(LEAD, text, endOf(separator))?.[0].length ?? 0);
    const { value } = valueAt(text, start);
    if (value === "") {
      inherited = kind;
      const prefix = prefixOf(text, separator.index);
      for (const item of valuesBelow(text, start, prefix)) {
        const isMarked = /[|>]/.test(text.slice(endOf(separator), start)) || /["']/.test(text.charAt(item.start));
        if (SECRETS.has(kind) && !isMarked && OTHER_LINE.test(item.value)) continue;
        sink.field(record, kind, item.value, () => whole.below(kind, item.start, prefix, item.value));
      }
      continue;
    }
    wordEnds.set(kind, start + value.search(/[\s,;&|"']|$/));
    if (own === "name" || own === "fieldName") inherited = kindOfName(value);
    if (inherited === undefined && ONCE_PER_RECORD.has(kind)) seen.add(kind);
    sink.field(record, kind, value, () => whole.beside(kind, start, value));
  }
  sink.closeRecord(record);
}

/** One hash in some thousands ends in "Pw" before its padding. */
function endsBase64(text: string, separator: RegExpExecArray): boolean {
  return separator[0] === "=" && /[A-Za-z\d+/]{24}[Pp][Ww]$/.test(textBefore(text, separator.index, 26));
}

function valueAt(text: string, start: number): { value: string; end: number } {
  const match = matchFrom(QUOTED, text, start) ?? matchFrom(UNQUOTED, text, start);
  return { value: match?.[1] ?? match?.[2] ?? match?.[3] ?? "", end: match ? endOf(match) : start };
}

function isInPrefix(text: string, index: number, kind: FieldKind | undefined): boolean {
  const around = text.slice(index - 1, index + 9);
  return /^.:\d+:/.test(around) || (kind === undefined && /^(?:[\d\]]:|.:\S)/.test(around));
}

function prefixOf(text: string, keyEnd: number): string {
  const line = lineBefore(text, keyEnd);
  const prefix = line.slice(0, Math.max(0, line.search(INDENTED_KEY))).trimEnd();
  // Words are the start of a sentence or a statement, and an indented dash starts the item of a list.
  return /[a-z]$|^[A-Za-z ]*$|^ +-$/.test(prefix) ? "" : prefix;
}

/** The values of a key that ends its line: the next line, or the items of a list. */
function valuesBelow(text: string, start: number, prefix: string): { value: string; start: number }[] {
  const values: { value: string; start: number }[] = [];
  for (let line = nextLine(text, start, prefix); line; ) {
    const isItem = line[1] !== undefined;
    if (matchFrom(KEY, text, endOf(line)) || (!isItem && values.length > 0)) break;
    const { value, end } = valueAt(text, endOf(line));
    // A line that ends in a separator has values of its own, and reading them for both would be quadratic.
    if (/[:=>|*-]\s*$/.test(value)) break;
    values.push({ value, start: endOf(line) });
    line = isItem ? nextLine(text, end, prefix) : null;
  }
  return values;
}

function nextLine(text: string, lineEnd: number, prefix: string): RegExpExecArray | null {
  const lineStart = afterSamePrefix(text, lineEnd, prefix) ?? afterSamePrefix(text, lineEnd, "");
  return lineStart === undefined ? null : matchFrom(INDENT, text, lineStart);
}
