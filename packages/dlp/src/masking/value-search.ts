import type { FoundValue } from "../findings.ts";
import { eachMatch, type Range } from "../matches.ts";
import { TextSearch } from "./text-search.ts";

/** A place where a value stands, with the tags that count it. */
export type Hit = Range & { tags: readonly string[] };

type Sought = { tags: string[]; requiredBy: string[]; isLocated: boolean };

const DIGITS_MIN = 7;
const DIGITS_MAX = 19;
const DIGIT_GROUP = /\d+/g;
const BETWEEN_GROUPS = /^[\W_]{1,3}$/;

/** Finds every place where any of the found values stands, in one pass over a text. */
export class ValueSearch {
  readonly #sought = {
    anywhere: new Map<string, Sought>(),
    word: new Map<string, Sought>(),
    digits: new Map<string, Sought>(),
  };
  readonly #texts: TextSearch<Sought>;

  constructor(valuesByTag: Iterable<readonly [string, readonly FoundValue[]]>) {
    for (const [tag, values] of valuesByTag) {
      for (const { text, match, role } of values) {
        const sought = this.#sought[match].get(text) ?? { tags: [], requiredBy: [], isLocated: false };
        this.#sought[match].set(text, sought);
        if (role !== "rest" && !sought.tags.includes(tag)) sought.tags.push(tag);
        if (role !== "variant" && !sought.requiredBy.includes(tag)) sought.requiredBy.push(tag);
      }
    }
    this.#texts = new TextSearch(this.#sought.anywhere, this.#sought.word, (sought) => {
      sought.isLocated = true;
    });
  }

  hits(text: string): Hit[] {
    const hits: Hit[] = [];
    this.#texts.search(text, (start, end, { tags }) => hits.push({ start, end, tags }));
    if (this.#sought.digits.size > 0 && text.length >= DIGITS_MIN) this.#searchDigits(text, hits);
    return hits;
  }

  /** The tags that have a value which no text so far has held. */
  unlocatedTags(): Set<string> {
    const all = Object.values(this.#sought).flatMap((byText) => [...byText.values()]);
    return new Set(all.flatMap(({ isLocated, requiredBy }) => (isLocated ? [] : requiredBy)));
  }

  #searchDigits(text: string, hits: Hit[]): void {
    /** The numbers that end with the last group, one for each group that they can start with. */
    let numbers: { start: number; digits: string }[] = [];
    let end = 0;
    eachMatch(DIGIT_GROUP, text, ({ 0: group, index }) => {
      const goesOn = index - end <= 3 && BETWEEN_GROUPS.test(text.slice(end, index));
      numbers = goesOn ? numbers.filter(({ digits }) => digits.length + group.length <= DIGITS_MAX) : [];
      numbers.push({ start: index, digits: "" });
      end = index + group.length;
      for (const number of numbers) {
        number.digits += group;
        const sought = number.digits.length >= DIGITS_MIN ? this.#sought.digits.get(number.digits) : undefined;
        if (sought === undefined) continue;
        sought.isLocated = true;
        hits.push({ start: number.start, end, tags: sought.tags });
      }
    });
  }
}
