import { type Label, labelBefore, labelOf, labelWithin } from "../labels.ts";
import { endOf, matchFrom, textBefore } from "../matches.ts";
import type { FieldSink } from "./fields.ts";
import { afterSamePrefix, lineBefore } from "./line-prefix.ts";
import { SECRETS, UNQUOTED_CHARS_MAX, WholeValues } from "./whole-value.ts";

/** The comma is that of a call such as `define("DB_PASSWORD", "…")`. */
const SEPARATOR = /:=|=>|:(?![:/])|=(?!=)(?<![=!<>]=)|>(?<=<[\w:.-]{2,40}>)|,(?= ?["'])(?<=\w\(["'][\w.-]{2,40}["'],)/g;
/** Markdown emphasis, a declared type and YAML's block marks may come between a separator and its value. */
const LEAD = /(?:\*\*)?[ \t]*(?:[Ss]tr(?:ing)? = |[|>]-?(?=\r?\n))?/y;
const QUOTED = /[bfru]?(?:"([^"\n]{0,512})"|'([^'\n]{0,512})'|`([^`\n]{0,512})`)/y;
/** A value ends with its line, or where the next pair starts. */
const NEXT_PAIR = /[,;&|]? [\w-]{1,32}(?: \w{1,16}){0,2}: |[,;& ] ?[\w.-]{1,32}=[^=]|<\//;
const UNQUOTED = new RegExp(`["'\`]?((?:(?!${NEXT_PAIR.source})[^\\r\\n]){0,${UNQUOTED_CHARS_MAX}})`, "y");
const INDENT = /[ \t]*(-[ \t]+)?/y;
/** What is left of a line without its key and the key's indentation is the line's prefix, as in a log or a diff. */
const INDENTED_KEY = /(?<=[\s:+|>\])-])["']?[A-Za-z_][\w.-]{0,64}["']?$/;
/**
 * Outside quotes and blocks, a secret is alone on its line. After `if not password:` comes a statement, or the next
 * place in a file that `grep` found.
 */
const OTHER_LINE = /\S\s+(?!#|\/\/)\S|^[\w./@-]+:\d+:|^[\w./-]*\.[a-z]{1,5}(?::|-\d+-)|^\d{1,6}:[A-Za-z_]{2}/;
const KEY = /["']?[\w .-]{1,64}["']?:(?:\s|$)/y;
/** The token in the URL of a README's badge is there to be published. */
const BADGE = /\.svg\?token$/;
const RECORD_GAP_CHARS_MAX = 300;
const RECORD_BREAK = /\}[\s,]*\{|\n- (?=[a-z_]+:[^\n]*\n {2}\w)|\n---/;
/** A second one of these starts the next record. */
const ONE_A_RECORD = new Set<Label>(["name", "birthDate"]);

/** Reads `label: value` and `label=value` as YAML, env files, query strings, XML, logs and forms write them. */
export function readPairs<Record>(text: string, sink: FieldSink<Record>): void {
  let separator = matchFrom(SEPARATOR, text, 0);
  if (separator === null) return;
  let record = sink.openRecord();
  const seen = new Set<Label>();
  const wordEnds = new Map<Label, number>();
  const whole = new WholeValues(text);
  let previousIndex = 0;
  /** The label that the pair before hands on: that of a parent key, or the one named by `name: ssn`. */
  let handedOn: Label | undefined;

  for (; separator; separator = matchFrom(SEPARATOR, text, endOf(separator))) {
    const own = labelBefore(text, separator.index);
    const label = labelWithin(handedOn, own);
    // The colons of a time or of a file's name and line are only the prefix of a line.
    if (handedOn !== undefined && isInPrefix(text, separator.index, own)) continue;
    handedOn = undefined;
    if (label === undefined || (label === "token" && BADGE.test(textBefore(text, separator.index, 12)))) continue;

    if (label === "password" && endsBase64(text, separator)) continue;

    // In "password=password=…" every value holds all the later ones, and reading the first is enough.
    if (separator.index < (wordEnds.get(label) ?? 0)) continue;

    const gap = text.slice(previousIndex, separator.index);
    if (gap.length > RECORD_GAP_CHARS_MAX || seen.has(label) || RECORD_BREAK.test(gap)) {
      sink.closeRecord(record);
      record = sink.openRecord();
      seen.clear();
    }
    previousIndex = separator.index;

    const start = endOf(separator) + (matchFrom(LEAD, text, endOf(separator))?.[0].length ?? 0);
    const { value } = valueAt(text, start);
    if (value === "") {
      handedOn = label;
      const prefix = prefixOf(text, separator.index);
      for (const item of valuesBelow(text, start, prefix)) {
        const isMarked = /[|>]/.test(text.slice(endOf(separator), start)) || /["']/.test(text.charAt(item.start));
        if (SECRETS.has(label) && !isMarked && OTHER_LINE.test(item.value)) continue;
        sink.field(record, label, item.value, () => whole.below(label, item.start, prefix, item.value));
      }
      continue;
    }
    wordEnds.set(label, start + value.search(/[\s,;&|"']|$/));
    if (own === "name" || own === "fieldName") handedOn = labelOf(value);
    if (handedOn === undefined && ONE_A_RECORD.has(label)) seen.add(label);
    sink.field(record, label, value, () => whole.beside(label, start, value));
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

function isInPrefix(text: string, index: number, label: Label | undefined): boolean {
  const around = text.slice(index - 1, index + 9);
  return /^.:\d+:/.test(around) || (label === undefined && /^(?:[\d\]]:|.:\S)/.test(around));
}

function prefixOf(text: string, keyEnd: number): string {
  const line = lineBefore(text, keyEnd);
  const prefix = line.slice(0, Math.max(0, line.search(INDENTED_KEY))).trimEnd();
  // Words are the start of a sentence or a statement, and an indented dash starts the item of a list.
  return /[a-z]$|^[A-Za-z ]*$|^ +-$/.test(prefix) ? "" : prefix;
}

/** What follows a label that ends its line: the next line, or the items of a list. */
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
