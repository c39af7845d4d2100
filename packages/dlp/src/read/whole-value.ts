/**
 * Where a secret ends. A detector judges the start of a value, but masking must take all of it. Where the end is in
 * doubt, these take the longer reading.
 */
import type { Label } from "../labels.ts";
import { endOf, matchFrom, textBefore } from "../matches.ts";
import { afterSamePrefix } from "./line-prefix.ts";

/** How much of a value with no quotes the detectors see. */
export const UNQUOTED_CHARS_MAX = 128;
/** The word before a credential in a header. */
export const SCHEME = /(?:token|bot|api-?key|ssws) /iy;

const OPENING_QUOTE = /[bfru$]?("""|'''|["'`])/y;
/** A backslash may continue a line. A written `\n` before a name starts the next variable. */
const END_OF_WORD = /(?<!\\|\\\r)\s|(?<=\\)[ \t]|\\[nr](?=\w{1,64}=)|<\/|$/g;
/** Among other pairs, as in a query or a connection string, the next one ends a value too. */
const END_AMONG_PAIRS = new RegExp(
  `${END_OF_WORD.source}|[,;&] ?[A-Za-z][\\w.-]{0,31}=(?!=)|["'\`](?![^\\s,;.)\\]}>])`,
  "g",
);
const KEY_AMONG_PAIRS = /(?:[;&?,("'`{] ?|\\[nr])[\w.-]{0,64}["']? ?[:=]+ ?$/;
const KEY_STARTS_LINE = /(?:^|[\n\t]|[:|>+-] ?| {2}|export )["']?[\w.-]{1,64}["']? *[:=] *$/;
const END_OF_PHRASE = /[\r\n]|[ \t](?:#|\/\/|--?[A-Za-z]|[\w.-]{1,32}[=:]|[&|;<>\\(]|\.{0,2}\/)|[,;] |$/g;
const BLANKS = /[ \t]*/y;
const END_OF_LINE = /[\r\n]|$/g;
const SECRETS = new Set<Label>(["password", "secret", "token"]);
const CONTEXT_CHARS = 80;

/** Reads the values of one text in order. It never reads a piece twice, so its cost is linear. */
export class WholeValues {
  readonly #text: string;
  /** By label, as one kind of value may hold another. */
  #readTo: Map<Label | undefined, number> | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  /** The word or the quoted text at `start`, as a shell or a sentence has it. `known` is what a detector saw of it. */
  word(start: number, known: string): string {
    return this.#read(undefined, start, known, () => wordAt(this.#text, start));
  }

  /** The value that follows its label on a line. */
  beside(label: Label, start: number, known: string): string {
    return this.#read(label, start, known, () => {
      if (!SECRETS.has(label)) return quotedAt(this.#text, start) ?? restOfField(this.#text, start, known);
      const scheme = matchFrom(SCHEME, this.#text, start)?.[0].length ?? 0;
      return pairValueAt(this.#text, start + scheme, label === "password");
    });
  }

  /** The value that stands on the lines below its label. */
  below(label: Label, start: number, prefix: string, known: string): string {
    const indent = /[ \t]*$/.exec(textBefore(this.#text, start, CONTEXT_CHARS))?.[0].length ?? 0;
    if (indent < 2) return this.beside(label, start, known);
    return this.#read(
      label,
      start,
      known,
      () => quotedAt(this.#text, start) ?? blockAt(this.#text, start, prefix, indent),
    );
  }

  #read(label: Label | undefined, start: number, known: string, read: () => string): string {
    this.#readTo ??= new Map();
    if (start < (this.#readTo.get(label) ?? 0)) return known;
    const value = read();
    this.#readTo.set(label, start + value.length);
    return value;
  }
}

/** The reader of pairs ends personal data where the next pair starts, and cuts it short only if it is long. */
function restOfField(text: string, start: number, known: string): string {
  return known.length < UNQUOTED_CHARS_MAX ? known : unquoted(text, start, END_OF_LINE);
}

function wordAt(text: string, start: number): string {
  return quotedAt(text, start) ?? unquoted(text, start, END_OF_WORD).replace(/["'`,;]{1,3}$/, "");
}

/** The value of a pair. `isPhrase` says that it may be several words, as a password may be and a key is not. */
function pairValueAt(text: string, start: number, isPhrase: boolean): string {
  const quoted = quotedAt(text, start);
  if (quoted !== undefined) return quoted;
  const before = textBefore(text, start, CONTEXT_CHARS);
  if (KEY_AMONG_PAIRS.test(before)) {
    const value = unquoted(text, start, END_AMONG_PAIRS);
    return value.replace(/[([{]/.test(value) ? /[,;]$/ : /[,;)\]}]{1,3}$/, "");
  }
  const word = wordAt(text, start);
  if (!isPhrase || !KEY_STARTS_LINE.test(before) || text[start + word.length] !== " ") return word;
  const end = matchFrom(END_OF_PHRASE, text, start + word.length)?.index ?? text.length;
  // Options after the words show that they are a command, as in `PGPASSWORD=… psql -h db`.
  const isCommand = before.endsWith("=") && /^ (?:-|\.{0,2}\/|[&|<>])/.test(text.slice(end, end + 4));
  return isCommand ? word : text.slice(start, end).trimEnd();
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

function unquoted(text: string, start: number, end: RegExp): string {
  const first = /["'`]/.test(text.charAt(start)) ? start + 1 : start;
  return text.slice(first, matchFrom(end, text, first)?.index);
}

/**
 * A quote after a backslash, or written twice as in SQL, does not end the text, and nor does one that a word follows.
 * The last quote does in any case, and a text that is cut off ends with its line.
 */
function quotedAt(text: string, start: number): string | undefined {
  const opening = matchFrom(OPENING_QUOTE, text, start);
  const quote = opening?.[1];
  if (!opening || quote === undefined) return undefined;
  const first = endOf(opening);
  let last: number | undefined;
  for (let index = text.indexOf(quote, first); index >= 0; index = text.indexOf(quote, index + 1)) {
    const after = text.slice(index + quote.length, index + quote.length + 2);
    if (after.startsWith(quote)) index++;
    else if (!isEscaped(text, index) && !/^[A-Za-z\d]/.test(after) && after !== `\\${quote}`)
      return text.slice(first, index);
    last = index;
  }
  return text.slice(first, last ?? matchFrom(END_OF_LINE, text, first)?.index);
}

function isEscaped(text: string, index: number): boolean {
  let first = index;
  while (text[first - 1] === "\\") first--;
  return (index - first) % 2 === 1;
}
