import { matchFrom } from "../matches.ts";
import { decodeBackslashes } from "./encodings.ts";

/**
 * JSON, or the same in Python's notation. `JSON.parse` will not do: it rounds long numbers and keeps only the last of
 * a repeated key, while the agent read them all. Numbers and keywords are kept as written.
 */
export type Literal = string | Literal[] | Entries;
export type Entries = { keys: string[]; values: Literal[] };
/** Where a key or a value stands, without its quotes. */
export type Scalar = { start: number; end: number; quote: string | undefined };

const DEPTH_MAX = 160;
const LONG_STRING_CHARS = 1024;
const BARE = /[\w.+-]+/y;
const CLOSERS: Record<string, string> = { "[": "]", "(": ")", "{": "}" };
/** An index, as in `env["API_KEY"] = …`, is no list: it labels what follows. */
const LITERAL_START = /[{[](?!(?<=\w\[)["'][\w-]{1,64}["']\])\s*["'{[(]/g;

/**
 * Reads one literal. Where there is none, `value` is undefined and `end` is where reading stopped. Tools cut long
 * results short, so the end of the text closes whatever is open.
 */
export function parseLiteral(text: string, start: number): { value: Literal | undefined; end: number } {
  const parser = new Parser(text, start);
  return { value: parser.value(0), end: parser.index };
}

/** The keys and values of the literal at `start`, in order. */
export function scalarsOf(text: string, start: number): Scalar[] {
  const scalars: Scalar[] = [];
  new Parser(text, start, scalars).value(0);
  return scalars;
}

export function mayHoldLiteral(text: string): boolean {
  return matchFrom(LITERAL_START, text, 0) !== null;
}

/** The objects and lists that a text holds, whether it is one, has one a line, or quotes one in passing. */
export function* embeddedLiterals(text: string): Generator<{ value: Literal; start: number; end: number }> {
  for (let match = matchFrom(LITERAL_START, text, 0); match; ) {
    const { value, end } = parseLiteral(text, match.index);
    if (value !== undefined) yield { value, start: match.index, end };
    match = matchFrom(LITERAL_START, text, end);
  }
}

/** The engine's parser is many times faster, but slow to refuse an escape that JSON lacks. */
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
  readonly #scalars: Scalar[] | undefined;

  constructor(text: string, start: number, scalars?: Scalar[]) {
    this.#scalars = scalars;
    this.#text = text;
    this.index = start;
  }

  value(depth: number): Literal | undefined {
    const char = this.#peek();
    if (char !== "{" && char !== "[" && char !== "(") return this.#scalar();
    if (depth === DEPTH_MAX) return undefined;
    this.index++;
    const closer = CLOSERS[char];
    const keys: string[] = [];
    const values: Literal[] = [];
    while (!this.#closes(closer)) {
      if (char === "{") {
        const key = this.#scalar();
        if (key === undefined || !(this.#take(":") || this.#peek() === undefined)) return undefined;
        keys.push(key);
      }
      const value = this.#peek() === undefined ? "" : this.value(depth + 1);
      if (value === undefined) return undefined;
      values.push(value);
      if (!this.#take(",") && !this.#closes(closer)) return undefined;
    }
    if (this.#peek() !== undefined) this.index++;
    // A copy sheds the spare room of a grown array, which is most of the memory of a million small ones.
    return char === "{" ? { keys: keys.slice(), values: values.slice() } : values.slice();
  }

  #scalar(): string | undefined {
    const char = this.#peek();
    if (char === '"' || char === "'") return this.#quoted(char);
    const start = this.index;
    BARE.lastIndex = start;
    if (!BARE.test(this.#text)) return undefined;
    this.index = BARE.lastIndex;
    this.#scalars?.push({ start, end: this.index, quote: undefined });
    return this.#text.slice(start, this.index);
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
    const char = this.#peek();
    return char === closer || char === undefined;
  }

  #peek(): string | undefined {
    while (this.#text.charCodeAt(this.index) <= 0x20) this.index++;
    return this.#text[this.index];
  }

  #take(char: string): boolean {
    if (this.#peek() !== char) return false;
    this.index++;
    return true;
  }
}
