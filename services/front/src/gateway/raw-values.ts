const WORD = /[\p{L}\p{N}_]/u;
/** A shorter value would turn up all over by chance, so it is swapped in its own field only. */
const START_CHARS = 4;

/** Replaces known values wherever they stand as whole words, in one pass however many there are. */
export class RawValues {
  readonly #tokens = new Map<string, string>();
  /** By a value's first characters, longest first. */
  readonly #lengths = new Map<string, number[]>();

  /** The first token for a value is the one that it keeps. */
  add(raw: string, token: string): void {
    if (raw.length < START_CHARS || this.#tokens.has(raw)) return;
    this.#tokens.set(raw, token);
    const lengths = this.#lengths.get(raw.slice(0, START_CHARS)) ?? [];
    if (!lengths.includes(raw.length))
      this.#lengths.set(
        raw.slice(0, START_CHARS),
        [...lengths, raw.length].sort((a, b) => b - a),
      );
  }

  get isEmpty(): boolean {
    return this.#tokens.size === 0;
  }

  sweep(text: string): string {
    let [swept, copiedTo] = ["", 0];
    for (let at = 0; at + START_CHARS <= text.length; at++) {
      const lengths = this.#lengths.get(text.slice(at, at + START_CHARS));
      if (!lengths || joins(text, at)) continue;
      const length = lengths.find((each) => !joins(text, at + each) && this.#tokens.has(text.slice(at, at + each)));
      if (length === undefined) continue;
      swept += text.slice(copiedTo, at) + this.#tokens.get(text.slice(at, at + length));
      copiedTo = at + length;
      at = copiedTo - 1;
    }
    return swept + text.slice(copiedTo);
  }
}

/** Whether this place is in the middle of a word. */
function joins(text: string, at: number): boolean {
  return WORD.test(text[at - 1] ?? "") && WORD.test(text[at] ?? "");
}
