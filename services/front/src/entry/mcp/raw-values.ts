/** Finds the raw ids that references stand for in any text, and replaces them with their tokens. */

/**
 * The characters of a word. It leaves out `_`, which joins an id to a file's name, and the letters of scripts that put
 * no spaces between words.
 */
const WORD = /[\p{Cased_Letter}\p{N}]/u;
/** A shorter value would turn up all over by chance, so it is swapped in its own field only. */
const START_CHARS = 4;
/**
 * A limit on the work of a search. Values of hundreds of lengths that begin alike could otherwise make each position in
 * a text cost as much as all of them together.
 */
const COMPARED_CHARS_MAX = 500_000_000;
const LOOKUP_CHARS = 16;

/** Thrown for a result whose ids cannot be hidden, and which therefore must not be shown. */
export class SwapFailure extends Error {}

/** Replaces known values wherever they stand as whole words, in one pass however many there are. */
export class RawValues {
  readonly #tokens = new Map<string, string>();
  /** The lengths of the known values, longest first, keyed by their first characters. */
  readonly #lengths = new Map<string, number[]>();
  #comparedChars = 0;

  /** Adds a value and its token. A value that is added twice keeps its first token. */
  add(raw: string, token: string): void {
    // A token maps to itself. Otherwise an id that happens to occur inside the token would be replaced there.
    this.#addSpelling(token, token);
    if (raw.length < START_CHARS) return;
    this.#addSpelling(raw, token);
    this.#addSpelling(JSON.stringify(raw).slice(1, -1), token);
    this.#addSpelling(encodeURIComponent(Buffer.from(raw).toString()), token);
  }

  get isEmpty(): boolean {
    return this.#tokens.size === 0;
  }

  tokenOf(raw: string): string | undefined {
    return this.#tokens.get(raw);
  }

  sweep(text: string): string {
    let [swept, copiedTo] = ["", 0];
    for (let at = 0; at + START_CHARS <= text.length; at++) {
      const lengths = this.#lengths.get(text.slice(at, at + START_CHARS));
      if (!lengths || !mayStart(text, at)) continue;
      const length = lengths.find((each) => this.#matchesAt(text, at, each));
      if (length === undefined) continue;
      swept += text.slice(copiedTo, at) + this.#tokens.get(text.slice(at, at + length));
      copiedTo = at + length;
      at = copiedTo - 1;
    }
    return swept + text.slice(copiedTo);
  }

  #addSpelling(spelling: string, token: string): void {
    if (this.#tokens.has(spelling)) return;
    this.#tokens.set(spelling, token);
    const start = spelling.slice(0, START_CHARS);
    const lengths = this.#lengths.get(start) ?? [];
    if (lengths.includes(spelling.length)) return;
    lengths.push(spelling.length);
    lengths.sort((a, b) => b - a);
    this.#lengths.set(start, lengths);
  }

  #matchesAt(text: string, at: number, length: number): boolean {
    const canEnd = at + length <= text.length && !isInsideWord(text, at + length);
    this.#comparedChars += LOOKUP_CHARS + (canEnd ? length : 0);
    if (this.#comparedChars > COMPARED_CHARS_MAX)
      throw new SwapFailure("its ids are too much alike to be searched for");
    return canEnd && this.#tokens.has(text.slice(at, at + length));
  }
}

/** An escape such as `\n` or `%2F` ends in a letter, and yet a word may start after it. */
function mayStart(text: string, at: number): boolean {
  return !isInsideWord(text, at) || /(\\[nrt]|%[0-9a-f]{2})$/i.test(text.slice(Math.max(0, at - 3), at));
}

/** Whether this place is in the middle of a word. */
function isInsideWord(text: string, at: number): boolean {
  return WORD.test(text[at - 1] ?? "") && WORD.test(text[at] ?? "");
}
