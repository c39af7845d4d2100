/**
 * JSON, JSON Lines, or what Python prints for its values. Unlike the DLP's reader it takes no text that is cut short,
 * since half an address is another address. Scalars stay as written.
 */

import { decodeBackslashes } from "@headgate/dlp/encodings";
import type { Json } from "@headgate/policy";

const DEPTH_MAX = 128;
const BARE = /[\w.+-]+/y;
const QUOTE = /[bru]?["']/y;
const KEYWORD = /(\w{1,128})=/y;
/** As in `<Colour.RED: 'red'>`. */
const ENUM_MEMBER = /<[\w.]{1,128}: /y;
const OPAQUE = /<[^<>\n]{0,256}>/y;
const CLOSERS: Readonly<Record<string, string>> = { "[": "]", "(": ")", "{": "}" };

/** Undefined unless the whole text is one value, or several with space between. */
export function parsePrinted(text: string): Json | undefined {
  const parser = new Parser(text);
  const values: Json[] = [];
  while (parser.peek() !== undefined) {
    const value = parser.value(0);
    if (typeof value !== "object" || value === null) return undefined;
    values.push(value);
  }
  return values.length === 1 ? values[0] : values;
}

class Parser {
  readonly #text: string;
  #index = 0;

  constructor(text: string) {
    this.#text = text;
  }

  peek(): string | undefined {
    while (this.#text.charCodeAt(this.#index) <= 0x20) this.#index++;
    return this.#text[this.#index];
  }

  value(depth: number): Json | undefined {
    const char = this.peek();
    if (char === undefined || depth === DEPTH_MAX) return undefined;
    if (Object.hasOwn(CLOSERS, char)) return this.#container(depth);
    const quote = this.#match(QUOTE)?.[0];
    if (quote !== undefined) return this.#quoted(quote.slice(-1));
    if (this.#match(ENUM_MEMBER)) {
      const value = this.value(depth + 1);
      return this.#take(">") ? value : undefined;
    }
    const word = (this.#match(OPAQUE) ?? this.#match(BARE))?.[0];
    // A constructor, such as `Contact(email='…')`, stands for its arguments.
    if (word !== undefined && this.#text[this.#index] === "(") return this.#container(depth);
    return word === "null" || word === "None" ? null : word;
  }

  #container(depth: number): Json | undefined {
    const opener = this.#text.charAt(this.#index++);
    const closer = CLOSERS[opener] ?? "";
    const [items, members]: [Json[], Map<string, Json>] = [[], new Map()];
    while (!this.#take(closer)) {
      const keyword = opener === "(" && this.peek() ? this.#match(KEYWORD)?.[1] : undefined;
      const first = keyword ?? this.value(depth + 1);
      if (first === undefined) return undefined;
      if (keyword !== undefined || (opener === "{" && this.#take(":"))) {
        const value = this.value(depth + 1);
        const key = typeof first === "string" ? first : JSON.stringify(first);
        if (value === undefined || members.has(key)) return undefined;
        members.set(key, value);
      } else items.push(first);
      if (!this.#take(",") && this.peek() !== closer) return undefined;
    }
    if (items.length === 0) return opener === "{" || members.size > 0 ? Object.fromEntries(members) : items;
    return members.size > 0 ? [...items, Object.fromEntries(members)] : items;
  }

  #quoted(quote: string): string | undefined {
    const start = this.#index;
    for (let char = this.#text[this.#index]; char !== quote; char = this.#text[this.#index]) {
      if (char === undefined || char === "\n") return undefined;
      this.#index += char === "\\" ? 2 : 1;
    }
    return decodeBackslashes(this.#text.slice(start, this.#index++));
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#index;
    const match = pattern.exec(this.#text);
    if (match) this.#index = pattern.lastIndex;
    return match;
  }

  #take(char: string): boolean {
    if (this.peek() !== char) return false;
    this.#index++;
    return true;
  }
}
