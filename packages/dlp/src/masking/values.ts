/**
 * Masks every value in a credential file, and keeps its names and its layout. The formats are many, and a read may
 * start in the middle of a file, so nothing is kept unless it is plainly a name or punctuation.
 */
import { looksRandom } from "../detect/randomness.ts";

/** Indentation, a line's number, a diff's sign, a comment's mark or a list's dash. */
const LINE_START = /^(?: *\d{1,6}[\t→|])?[\s+#;>-]*/;
/** The third form of a name is npm's, as in `//registry.example.com/:_authToken`. */
const ASSIGNMENT =
  /^(?:(?:export|set) )?(?<quote>["']?)(?<name>[A-Za-z_][\w.-]{0,63}|@[\w.-]{1,64}:registry|\/\/[\w./:-]{1,200}:\w{1,32})\k<quote>(?<sign> {0,64}= {0,64}|:(?: {1,64}|$))/;
const UNSET_VARIABLE = /^(?:export )?(?:[A-Z]{1,15}|[A-Z][A-Z\d]*_[A-Z\d_]+|[a-z]+[_.][a-z_.]+)=(?:""|'')?\s*$/;
const CONSTANT = /^[A-Z][A-Z\d]{0,15}(?:_+[A-Z\d]{1,16})+$/;
/** An abbreviation such as `db` or `ssl` is no word to the test for generated text. */
const WORD = /^(?:[A-Z]{1,15}|[A-Z]?[a-z]{1,15})\d{0,3}$/;
const SECTION = /^\[(?:[a-z]+ )?(?<name>[A-Za-z_][\w.-]{0,63})\]\s*$/;
/** Brackets, empty quotes, a fence, or the mark that starts a block of text in YAML. */
const PUNCTUATION = /^(?:[\s[\]{},]*|""|''|[|>][+-]?|`{3,}(?:diff)?)$/;
const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*/g;

/** Given each later line in turn, it says whether that line is still part of a value that began earlier. */
type Continuation = (line: string) => boolean;

export class ValueMasker {
  /** How many values it has masked. */
  count = 0;
  readonly #placeholder: string;

  constructor(placeholder: string) {
    this.#placeholder = placeholder;
  }

  /** Counts one value, and gives what stands in its place. */
  value(): string {
    this.count += 1;
    return this.#placeholder;
  }

  /** A key of an object may be a secret too, as in a table of tokens. */
  name(name: string): string {
    return isPlainKey(name) ? name : `${this.value()} ${this.count}`;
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
    let continues: Continuation | null = null;
    return text.replace(/[^\r\n]+/g, (line) => {
      if (line.trim() === "") return line;
      if (continues?.(line)) return `${/^\s*/.exec(line)?.[0]}${this.#placeholder}`;
      const start = LINE_START.exec(line)?.[0] ?? "";
      const nameChars = charsOfName(line.slice(start.length), start);
      const [kept, value] = [line.slice(0, start.length + nameChars), line.slice(start.length + nameChars)];
      continues = continuationOf(value.trim(), line);
      return PUNCTUATION.test(value.trim()) ? line : kept + this.value();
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
function charsOfName(content: string, lineStart: string): number {
  const section = SECTION.exec(content)?.groups?.name;
  if (section !== undefined) return isPlainName(section) ? content.length : 0;
  const match = ASSIGNMENT.exec(content);
  const { name = "", sign = "" } = match?.groups ?? {};
  if (!match || !isPlainName(name)) return 0;
  // A comment is prose, in which the word before a colon can be anything.
  if (sign.startsWith(":") && /[#;]/.test(lineStart)) return 0;
  // A line of base64 can end in equals signs, so a name with no value must be written as a variable is.
  const isEmpty = sign === "=" && /^=*["']?\s*$/.test(content.slice(match[0].length));
  return isEmpty && !UNSET_VARIABLE.test(content) ? 0 : match[0].length;
}

function isPlainName(name: string): boolean {
  return CONSTANT.test(name) || name.split(/[^A-Za-z\d]+/).every((word) => WORD.test(word) || !looksRandom(word));
}

function isPlainKey(key: string): boolean {
  return key.length <= 128 && !/\d{7}|\/\/[^/]*@/.test(key) && isPlainName(key);
}

/** Null for a value that ends with its line. */
function continuationOf(value: string, line: string): Continuation | null {
  if (/^[|>][+-]?$/.test(value)) {
    const indent = line.search(/[^\s-]/);
    return (next) => next.search(/\S/) > indent;
  }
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

/** Up to and including the last line. */
function until(isLast: (line: string) => boolean): Continuation {
  let hasEnded = false;
  return (line) => {
    if (hasEnded) return false;
    hasEnded = isLast(line);
    return true;
  };
}
