/**
 * Finds where a secret ends. A detector checks only the start of a value, but masking must replace all of it. Where the
 * end is uncertain, these functions take the longer reading.
 */
import type { FieldKind } from "../field-kinds.ts";
import { anyOf, endOf, matchFrom, textBefore } from "../matches.ts";
import { afterSamePrefix, lineBefore } from "./line-prefix.ts";

/** How much of a value with no quotes the detectors see. */
export const UNQUOTED_CHARS_MAX = 128;
/** The word before a credential in a header. */
export const SCHEME = /(?:token|bot|api-?key|ssws) /iy;

const OPENING_QUOTE = /[bfru$]?("""|'''|["'`])/y;
const CLOSING_TAG = /<\/[\w:.-]{1,40}>/;
/** A written `\n` before a name starts the next variable. */
const WRITTEN_LINE_END = /\\[nr](?=\w{1,64}=)/;
/** A backslash may escape a space or continue a line. */
const END_OF_WORD = anyOf("g", /(?<!\\|\\\r)\s|(?<=\\\\)\s|$/, WRITTEN_LINE_END, CLOSING_TAG);
const END_OF_ELEMENT = anyOf("g", /[\r\n]|$/, CLOSING_TAG);
/** Among other pairs, as in a query or a connection string, the next one ends a value too. */
const NEXT_PAIR = /[,;&] ?[A-Za-z][\w.-]{0,31}=(?!=)/;
const END_AMONG_PAIRS = anyOf("g", END_OF_WORD, NEXT_PAIR);
const END_IN_QUOTES = anyOf("g", /[\r\n]|$|(?<!\\)["'`](?![^\s,;.)\]}>])/, WRITTEN_LINE_END, NEXT_PAIR);
/** What looks like a comment does not end a password: Java's properties and Docker's env files take the whole line. */
const END_OF_PHRASE = /[\r\n]|[ \t]\\$|[,;]? [\w.-]{1,32}(?:=|: )|$/gm;
/** A pair in a connection string, whose value may have spaces, as in `Server=db;Password=a b;`. */
const KEY_IN_CONNECTION_STRING = /=[^;]*;[\w.-]{1,64}=$/;
const KEY_AMONG_PAIRS = /(?:[;&?,("'`{] ?|\\[nr])[\w.-]{0,64}["']? ?[:=]+ ?$/;
const KEY_STARTS_LINE = /(?:^|\t|[:|>+-] ?| {2}|(?:export|\dZ?|[\])]) )["']?[\w.-]{1,64}["']? *[:=] *$/;
/** The quote before a word that a value is the end of, as in `'ann:…'` and `"NAME=…"`. */
const QUOTE_BEFORE = /(?:^|[\s=(]|\s-\w+)(["'`])[^\s"'`]+ ?$/;
/** An option or a program's path shows that the words after a variable are a command, as in `PGPASSWORD=… psql -h db`. */
const COMMAND = /^(?: &&| \|\|?)? (?:[a-z/][\w./-]*(?: \S+)*? --?[a-z]|(?:\.\.?|(?:\/[\w.-]+)*\/s?bin)\/\w)/i;
const BLANKS = /[ \t]*/y;
const END_OF_LINE = /[\r\n]|$/g;
export const SECRETS = new Set<FieldKind>(["password", "secret", "token"]);
const CONTEXT_CHARS = 80;

/** Reads the values of one text in order. It never reads a piece twice, so its cost is linear. */
export class WholeValueReader {
  readonly #text: string;
  /** How far each kind of value has been read. The kinds are kept apart, as one value may contain another. */
  #readTo: Map<FieldKind | undefined, number> | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  /** The word or the quoted text at `start`, as a shell or a sentence has it. `known` is what a detector saw of it. */
  word(start: number, known: string): string {
    return this.#read(undefined, start, known, () => wordAt(this.#text, start));
  }

  /** The value that follows its name on a line. */
  beside(kind: FieldKind, start: number, known: string): string {
    return this.#read(kind, start, known, () => {
      if (!SECRETS.has(kind)) return quotedAt(this.#text, start) ?? restOfField(this.#text, start, known);
      const scheme = matchFrom(SCHEME, this.#text, start)?.[0].length ?? 0;
      return pairValueAt(this.#text, start + scheme, kind === "password");
    });
  }

  /** The value that is on the lines below its name. */
  below(kind: FieldKind, start: number, prefix: string, known: string): string {
    const indent = /[ \t]*$/.exec(textBefore(this.#text, start, CONTEXT_CHARS))?.[0].length ?? 0;
    if (indent < 2) return this.beside(kind, start, known);
    return this.#read(
      kind,
      start,
      known,
      () => quotedAt(this.#text, start) ?? blockAt(this.#text, start, prefix, indent),
    );
  }

  #read(kind: FieldKind | undefined, start: number, known: string, read: () => string): string {
    this.#readTo ??= new Map();
    if (start < (this.#readTo.get(kind) ?? 0)) return known;
    const value = read();
    this.#readTo.set(kind, start + value.length);
    return value;
  }
}

/** The reader of pairs ends personal data where the next pair starts, and cuts it short only if it is long. */
function restOfField(text: string, start: number, known: string): string {
  return known.length < UNQUOTED_CHARS_MAX ? known : until(text, start, END_OF_LINE);
}

function wordAt(text: string, start: number): string {
  const quoted = quotedAt(text, start);
  if (quoted !== undefined) return quoted;
  const before = textBefore(text, start, CONTEXT_CHARS);
  const quote = before.endsWith(" ") ? undefined : QUOTE_BEFORE.exec(before)?.[1];
  if (quote !== undefined) return untilQuote(text, start, quote);
  return until(text, start, END_OF_WORD).replace(/["'`,;]{1,3}$/, "");
}

/** The value of a pair. `isPhrase` says that it may be several words, as a password may be and a key is not. */
function pairValueAt(text: string, start: number, isPhrase: boolean): string {
  const quoted = quotedAt(text, start);
  if (quoted !== undefined) return quoted;
  const before = lineBefore(text, start).slice(-CONTEXT_CHARS);
  if (/<[\w:.-]{2,40}>$/.test(before)) return until(text, start, END_OF_ELEMENT).trimEnd();
  if (KEY_AMONG_PAIRS.test(before)) {
    const mayHaveSpaces = isPhrase && (QUOTE_BEFORE.test(before) || KEY_IN_CONNECTION_STRING.test(before));
    const value = until(text, start, mayHaveSpaces ? END_IN_QUOTES : END_AMONG_PAIRS);
    return value.replace(
      /[([{]/.test(value) ? /["'`][,;.)\]}>]{0,4}$|[,;]$/ : /["'`][,;.)\]}>]{0,4}$|[,;)\]}]{1,3}$/,
      "",
    );
  }
  const word = until(text, start, END_OF_WORD);
  const end = start + word.length;
  const goesOn = text[end] === " " || text.startsWith("\t#", end);
  if (!isPhrase || !goesOn || !KEY_STARTS_LINE.test(before)) return word.replace(/["'`,;]{1,3}$/, "");
  const rest = until(text, end, END_OF_PHRASE).trimEnd();
  if (rest === "" || (before.endsWith("=") && COMMAND.test(rest.slice(0, CONTEXT_CHARS))))
    return word.replace(/[,;]$/, "");
  return word + rest;
}

/** The lines from `start` on that are indented as far as the first, as in a block of YAML. */
function blockAt(text: string, start: number, prefix: string, indent: number): string {
  const endOfLine = (index: number): number => matchFrom(END_OF_LINE, text, index)?.index ?? text.length;
  let end = endOfLine(start);
  for (let next = afterSamePrefix(text, end, prefix); next !== undefined; next = afterSamePrefix(text, end, prefix)) {
    if ((matchFrom(BLANKS, text, next)?.[0].length ?? 0) < indent) break;
    end = endOfLine(next);
  }
  return text.slice(start, end).trimEnd();
}

function until(text: string, start: number, end: RegExp): string {
  return text.slice(start, matchFrom(end, text, start)?.index);
}

function quotedAt(text: string, start: number): string | undefined {
  const opening = matchFrom(OPENING_QUOTE, text, start);
  return opening?.[1] === undefined ? undefined : untilQuote(text, endOf(opening), opening[1]);
}

/**
 * A quote after a backslash, or written twice as in SQL, does not end a text, and nor does one that a word follows.
 * The last quote does in any case, and a text that is cut off ends with its line.
 */
function untilQuote(text: string, start: number, quote: string): string {
  let last: number | undefined;
  for (let index = text.indexOf(quote, start); index >= 0; index = text.indexOf(quote, index + 1)) {
    const after = text.slice(index + quote.length, index + quote.length + 2);
    if (after.startsWith(quote)) index++;
    else if (!isEscaped(text, index) && !/^[A-Za-z\d]/.test(after) && after !== `\\${quote}`)
      return text.slice(start, index);
    last = index;
  }
  return last === undefined ? until(text, start, END_OF_LINE) : text.slice(start, last);
}

function isEscaped(text: string, index: number): boolean {
  let first = index;
  while (text[first - 1] === "\\") first--;
  return (index - first) % 2 === 1;
}
