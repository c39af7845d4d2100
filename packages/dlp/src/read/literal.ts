/**
 * Parses JSON, and the same data in Python's notation. `JSON.parse` will not do: it rounds long numbers and keeps only the
 * last of a repeated key, while the agent read them all. Numbers and keywords are kept as they were written.
 */
import { matchFrom } from "../matches.ts";
import { decodeBackslashes } from "./encodings.ts";

/** A parsed value. Every scalar is a string. */
export type Literal = string | Literal[] | Entries;
/** An object's members, in order and with any repeated keys. */
export type Entries = { keys: string[]; values: Literal[] };
/** The range of a key or a value in the text, without its quotes. */
export type Scalar = { start: number; end: number; quote: string | undefined };
/** A literal as plain JSON data, in which numbers and booleans are still strings. */
export type Data = string | null | Data[] | { [key: string]: Data };

/**
 * The scan is `lenient`: tools cut long results short, so the end of the text closes whatever is open. Fields are read
 * in `exact` mode, since half an address is another address. That mode also refuses a repeated key, and accepts the
 * other things that Python prints: sets, constructors, enum members and objects.
 */
type Mode = "lenient" | "exact";

const DEPTH_MAX = 160;
const LONG_STRING_CHARS = 1024;
const BARE = /[\w.+-]+/y;
const CLOSERS: Record<string, string> = { "[": "]", "(": ")", "{": "}" };
/** The start of a list or an object. An index, as in `env["API_KEY"] = …`, is no list: it names what follows. */
const LITERAL_START = /[{[](?!(?<=\w\[)["'][\w-]{1,64}["']\])\s*["'{[(]/g;
const STRING_PREFIX = /[bru](?=["'])/y;
const KEYWORD_ARGUMENT = /\w{1,128}=/y;
/** The start of an enum's member, as in `<Colour.RED: 'red'>`. */
const ENUM_MEMBER = /<[\w.]{1,128}: /y;
const OPAQUE_OBJECT = /<[^<>\n]{0,256}>/y;
/** What `exact` mode makes of a bare `null` or `None`. It is compared by identity, so a quoted "None" stays a string. */
const NULL: Literal = [];

/** Parses one literal leniently. Where there is none, `value` is undefined and `end` is where parsing stopped. */
export function parseLiteral(text: string, start: number): { value: Literal | undefined; end: number } {
  const parser = new Parser(text, start, "lenient");
  return { value: parser.value(0), end: parser.index };
}

/** Parses valid JSON, and keeps its numbers as they were written. The strings "null" and "None" become null. */
export function parseJsonAsWritten(json: string): Data {
  return toData(parseLiteral(json, 0).value ?? "", (literal) => literal === "null" || literal === "None");
}

/** Parses JSON, JSON Lines or what Python prints. It is undefined unless the whole text is one or more containers. */
export function parseExactly(text: string): Data | undefined {
  const parser = new Parser(text, 0, "exact");
  const values: Data[] = [];
  while (parser.peek() !== undefined) {
    const value = parser.value(0);
    if (typeof value !== "object" || value === NULL) return undefined;
    values.push(toData(value));
  }
  return values.length === 1 ? values[0] : values;
}

function toData(literal: Literal, isNull = (value: Literal) => value === NULL): Data {
  if (isNull(literal)) return null;
  if (typeof literal === "string") return literal;
  if (Array.isArray(literal)) return literal.map((item) => toData(item, isNull));
  return Object.fromEntries(literal.keys.map((key, index) => [key, toData(literal.values[index] ?? "", isNull)]));
}

/** The keys and values of the literal at `start`, in order. */
export function scalarsOf(text: string, start: number): Scalar[] {
  const scalars: Scalar[] = [];
  new Parser(text, start, "lenient", scalars).value(0);
  return scalars;
}

export function mayContainLiteral(text: string): boolean {
  return matchFrom(LITERAL_START, text, 0) !== null;
}

/** The objects and lists that a text contains, whether it is one, has one a line, or quotes one in passing. */
export function* embeddedLiterals(text: string): Generator<{ value: Literal; start: number; end: number }> {
  for (let match = matchFrom(LITERAL_START, text, 0); match; ) {
    const { value, end } = parseLiteral(text, match.index);
    if (value !== undefined) yield { value, start: match.index, end };
    match = matchFrom(LITERAL_START, text, end);
  }
}

/** Undoes a string's escapes. `JSON.parse` is many times faster on a long one, but slow to refuse an escape that JSON lacks. */
function decodeString(body: string): string {
  if (body.length < LONG_STRING_CHARS) return decodeBackslashes(body);
  try {
    return JSON.parse(`"${body}"`);
  } catch {
    return decodeBackslashes(body);
  }
}

class Parser {
  index: number;
  readonly #text: string;
  readonly #isExact: boolean;
  readonly #scalars: Scalar[] | undefined;

  constructor(text: string, start: number, mode: Mode, scalars?: Scalar[]) {
    this.#text = text;
    this.index = start;
    this.#isExact = mode === "exact";
    this.#scalars = scalars;
  }

  value(depth: number): Literal | undefined {
    const char = this.peek();
    if (char === "{" || char === "[" || char === "(") return this.#container(char, depth);
    return this.#isExact ? this.#printedValue(depth) : this.#scalar();
  }

  /** Skips white space, and returns the next character. */
  peek(): string | undefined {
    while (this.#text.charCodeAt(this.index) <= 0x20) this.index++;
    return this.#text[this.index];
  }

  #container(opener: string, depth: number): Literal | undefined {
    if (depth >= DEPTH_MAX) return undefined;
    this.index++;
    const closer = CLOSERS[opener];
    const needsKeys = opener === "{" && !this.#isExact;
    const items: Literal[] = [];
    const keys: string[] = [];
    const values: Literal[] = [];
    while (!this.#closes(closer)) {
      const keyword = this.#isExact && opener === "(" ? this.#match(KEYWORD_ARGUMENT)?.slice(0, -1) : undefined;
      const first = keyword ?? (needsKeys ? this.#scalar() : this.value(depth + 1));
      if (first === undefined) return undefined;
      if (keyword !== undefined || (opener === "{" && (this.#take(":") || this.#isCutOff()))) {
        const value = this.#isCutOff() ? "" : this.value(depth + 1);
        if (value === undefined) return undefined;
        keys.push(typeof first === "string" ? first : JSON.stringify(toData(first)));
        values.push(value);
      } else if (needsKeys) return undefined;
      else items.push(first);
      if (!this.#take(",") && !this.#closes(closer)) return undefined;
    }
    if (this.peek() !== undefined) this.index++;
    // A copy sheds the spare room of a grown array, which is most of the memory of a million small ones.
    if (keys.length === 0 && (opener !== "{" || items.length > 0)) return items.slice();
    if (this.#isExact && new Set(keys).size < keys.length) return undefined;
    const entries = { keys: keys.slice(), values: values.slice() };
    return items.length === 0 ? entries : [...items, entries];
  }

  /** A scalar, or one of Python's objects. A constructor, such as `Contact(email='…')`, stands for its arguments. */
  #printedValue(depth: number): Literal | undefined {
    if (this.#match(STRING_PREFIX) || /["']/.test(this.peek() ?? "")) return this.#scalar();
    if (depth < DEPTH_MAX && this.#match(ENUM_MEMBER)) {
      const value = this.value(depth + 1);
      return this.#take(">") ? value : undefined;
    }
    const word = this.#match(OPAQUE_OBJECT) ?? this.#match(BARE);
    if (word !== undefined && this.#text[this.index] === "(") return this.#container("(", depth);
    return word === "null" || word === "None" ? NULL : word;
  }

  #scalar(): string | undefined {
    const char = this.peek();
    if (char === '"' || char === "'") return this.#quoted(char);
    const start = this.index;
    const word = this.#match(BARE);
    if (word !== undefined) this.#scalars?.push({ start, end: this.index, quote: undefined });
    return word;
  }

  #quoted(quote: string): string | undefined {
    const start = ++this.index;
    let escaped = false;
    for (; this.index < this.#text.length && this.#text[this.index] !== quote; this.index++) {
      const char = this.#text[this.index];
      if (char === "\n") return undefined;
      if (char === "\\") {
        escaped = true;
        this.index++;
      }
    }
    const body = this.#text.slice(start, this.index);
    this.#scalars?.push({ start, end: start + body.length, quote });
    this.index = Math.min(this.index + 1, this.#text.length);
    return escaped ? decodeString(body) : body;
  }

  #closes(closer: string | undefined): boolean {
    const char = this.peek();
    return char === closer || (char === undefined && !this.#isExact);
  }

  #isCutOff(): boolean {
    return !this.#isExact && this.peek() === undefined;
  }

  #match(pattern: RegExp): string | undefined {
    const start = this.index;
    pattern.lastIndex = start;
    if (!pattern.test(this.#text)) return undefined;
    this.index = pattern.lastIndex;
    return this.#text.slice(start, this.index);
  }

  #take(char: string): boolean {
    if (this.peek() !== char) return false;
    this.index++;
    return true;
  }
}
