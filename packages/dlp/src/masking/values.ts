/**
 * Masks every value in a credential file, and keeps its names and its layout. The formats are many, and a read may
 * start in the middle of a file, so nothing is kept unless it is plainly a name or punctuation.
 */
import { PLACEHOLDER } from "../detect/placeholder.ts";
import { looksRandom } from "../detect/randomness.ts";

const LONE_VALUE_CHARS_MAX = 256;
const LINE_NUMBER = /^ *\d{1,6}[\t→|]/;
/** Indentation, a diff's sign, a comment's mark or a list's dash. */
const LINE_START = /^[\s+#;>-]*/;
/** The third form of a name is npm's, as in `//registry.example.com/:_authToken`. */
const ASSIGNMENT =
  /^(?:(?:export|set) )?(?<quote>["']?)(?<name>[A-Za-z_][\w.-]{0,63}|@[\w.-]{1,64}:registry|\/\/[\w./:-]{1,200}:\w{1,32})\k<quote>(?<sign> {0,64}= {0,64}|:(?: {1,64}|$))/;
const UNSET_VARIABLE = /^(?:export )?(?:[A-Z]{1,15}|[A-Z][A-Z\d]*_[A-Z\d_]+|[a-z]+[_.][a-z_.]+)=(?:""|'')?\s*$/;
const CONSTANT = /^[A-Z][A-Z\d]{0,15}(?:_+[A-Z\d]{1,16})+$/;
/** One word of a name: an abbreviation, a word with a short number, or a form such as `k8s`. */
const WORD = /^(?:(?:[A-Z]{1,15}|[A-Z]?[a-z]{1,15})\d{0,3}|[a-z]{1,5}\d{1,2}[a-z]{1,2}|\d{0,3})$/;
const CAMEL_CASE = /^(?:[A-Z]{3}|[A-Z]?[a-z]{2,15})(?:[A-Z][a-z]{2,15}){0,6}(?:Id|At|Db|ID|UR[IL])?\d?$/;
const KEY = /^[$@_]?[A-Za-z][\w./-]{0,127}$/;
const SECTION = /^\[(?:[a-z]+ )?(?<name>[A-Za-z_][\w.-]{0,63})\]\s*$/;
/** Brackets, empty quotes, a fence, or the mark that starts a block of text in YAML. */
const PUNCTUATION = /^(?:[\s[\]{},]*|""|''|[|>][+-]?|`{3,}(?:diff)?)$/;
const BRACKETS = /^[\s[\]{},]*$/;
const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*/g;

/** Called with each later line in turn, it says whether that line is still part of a value that began earlier. */
type Continuation = (line: string) => boolean;

/** Masks the values of the texts that it is given, and counts them. */
export class ValueMasker {
  /** How many values it has masked. */
  count = 0;

  /** Counts one value, and returns its placeholder. */
  value(): string {
    this.count += 1;
    return PLACEHOLDER;
  }

  /** Masks an object's key unless it is a plain name. A key may be a secret too, as in a table of tokens. */
  name(name: string): string {
    return KEY.test(name) && isPlainName(name) ? name : `${this.value()} ${this.count}`;
  }

  text(text: string): string {
    return isJsonDocument(text) ? this.#json(text) : this.#lines(text);
  }

  #json(text: string): string {
    return text.replace(JSON_TOKEN, (token, quoted?: string, colon?: string) => {
      if (quoted && colon) return `"${this.name(quoted.slice(1, -1))}"${colon}`;
      return token === '""' ? token : `"${this.value()}"`;
    });
  }

  #lines(text: string): string {
    // A file of one line may be a lone password, and that can contain an equals sign.
    if (text.length <= LONE_VALUE_CHARS_MAX && /^[A-Z\d]*[a-z][A-Za-z\d]*=.*$/.test(text.trim())) {
      return text.replace(/\S[^\r\n]*/g, () => this.value());
    }
    let continues: Continuation | null = null;
    return text.replace(/[^\r\n]+/g, (numbered) => {
      const number = LINE_NUMBER.exec(numbered)?.[0] ?? "";
      const line = numbered.slice(number.length);
      if (line.trim() === "") return numbered;
      if (continues?.(line)) return `${number}${/^\s*/.exec(line)?.[0]}${PLACEHOLDER}`;
      const start = LINE_START.exec(line)?.[0] ?? "";
      const isComment = /[#;]/.test(start);
      const nameChars = charsOfName(line.slice(start.length), isComment);
      const value = line.slice(start.length + nameChars).trim();
      const isProse = isComment && nameChars === 0;
      const indented = isComment ? null : deeperLines(line, nameChars > 0 && !BRACKETS.test(value), start.length);
      continues = continuationOf(isProse ? "" : value, line) ?? indented;
      return PUNCTUATION.test(value) ? numbered : number + line.slice(0, start.length + nameChars) + this.value();
    });
  }
}

function isJsonDocument(text: string): boolean {
  if (!/^\s*[[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** How many characters at the start of a line's content are a name and its sign, or a section's heading. */
function charsOfName(content: string, isComment: boolean): number {
  const section = SECTION.exec(content)?.groups?.name;
  if (section !== undefined) return isPlainName(section) ? content.length : 0;
  const match = ASSIGNMENT.exec(content);
  const { name = "", sign = "" } = match?.groups ?? {};
  if (!match || !isPlainName(name)) return 0;
  // A comment is prose, in which the word before a colon can be anything.
  if (sign.startsWith(":") && isComment) return 0;
  // A line of base64 can end in equals signs, so a name with no value must be written as a variable is.
  const isEmpty = sign === "=" && /^=*["']?\s*$/.test(content.slice(match[0].length));
  return isEmpty && !UNSET_VARIABLE.test(content) ? 0 : match[0].length;
}

function isPlainName(name: string): boolean {
  const isWritten = (word: string) => WORD.test(word) || (CAMEL_CASE.test(word) && !looksRandom(word));
  return CONSTANT.test(name) || name.split(/[^A-Za-z\d]+/).every(isWritten);
}

/** In YAML and in INI files, a value goes on in the lines that are indented further than its name, or a block's dash. */
function deeperLines(line: string, hasNamedValue: boolean, nameColumn: number): Continuation | null {
  const column = hasNamedValue ? nameColumn : /^\s*(?=- +[|>])/.exec(line)?.[0].length;
  return column === undefined ? null : (next) => (/^[+-]?\s*/.exec(next)?.[0].length ?? 0) > column;
}

/**
 * The continuation of a value that runs up to a closing mark. It is null if there is no such mark, or if it is on this
 * line.
 */
function continuationOf(value: string, line: string): Continuation | null {
  const quote = /^(?:"""|'''|["'`](?!``))/.exec(value)?.[0];
  if (quote && !isClosedBy(value.slice(quote.length), quote)) return until((next) => isClosedBy(next, quote));
  if (line.includes("-----BEGIN ") && !line.includes("-----END ")) return until((next) => next.includes("-----END "));
  const marker = /^<<-?(\w+)$/.exec(value)?.[1];
  if (marker) return until((next) => next.trim() === marker);
  return value.endsWith("\\") ? until((next) => !next.trimEnd().endsWith("\\")) : null;
}

function isClosedBy(text: string, quote: string): boolean {
  return text.replace(/\\./g, "").includes(quote);
}

/** A continuation that lasts up to and including the line that `isLast` accepts. */
function until(isLast: (line: string) => boolean): Continuation {
  let hasEnded = false;
  return (line) => {
    if (hasEnded) return false;
    hasEnded = isLast(line);
    return true;
  };
}
