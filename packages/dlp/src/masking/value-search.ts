/** Searches texts for the values that a scan found, and tracks which of them have been located. */

import type { FoundValue } from "../findings.ts";
import { eachMatch, type Range } from "../matches.ts";
import { TextSearch } from "./text-search.ts";

/** A range where a value occurs, with the tags that count it. */
export type ValueMatch = Range & { tags: readonly string[] };

type Target = { tags: string[]; requiredBy: string[]; isLocated: boolean };

const DIGITS_MIN = 7;
const DIGITS_MAX = 19;
const DIGIT_GROUP = /\d+/g;
const BETWEEN_GROUPS = /^[\W_]{1,3}$/;

/** Finds every occurrence of any of the found values, in one pass over a text. */
export class ValueSearch {
  readonly #targets = {
    anywhere: new Map<string, Target>(),
    word: new Map<string, Target>(),
    digits: new Map<string, Target>(),
  };
  readonly #texts: TextSearch<Target>;

  constructor(valuesByTag: Iterable<readonly [string, readonly FoundValue[]]>) {
    for (const [tag, values] of valuesByTag) {
      for (const { text, match, role } of values) {
        const target = this.#targets[match].get(text) ?? { tags: [], requiredBy: [], isLocated: false };
        this.#targets[match].set(text, target);
        if (role !== "rest" && !target.tags.includes(tag)) target.tags.push(tag);
        if (role !== "variant" && !target.requiredBy.includes(tag)) target.requiredBy.push(tag);
      }
    }
    this.#texts = new TextSearch(this.#targets.anywhere, this.#targets.word, (target) => {
      target.isLocated = true;
    });
  }

  hits(text: string): ValueMatch[] {
    const hits: ValueMatch[] = [];
    this.#texts.search(text, (start, end, { tags }) => hits.push({ start, end, tags }));
    if (this.#targets.digits.size > 0 && text.length >= DIGITS_MIN) this.#searchDigits(text, hits);
    return hits;
  }

  /** The tags that have a value which no text so far has contained. */
  unlocatedTags(): Set<string> {
    const all = Object.values(this.#targets).flatMap((byText) => [...byText.values()]);
    return new Set(all.flatMap(({ isLocated, requiredBy }) => (isLocated ? [] : requiredBy)));
  }

  #searchDigits(text: string, hits: ValueMatch[]): void {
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
        const target = number.digits.length >= DIGITS_MIN ? this.#targets.digits.get(number.digits) : undefined;
        if (target === undefined) continue;
        target.isLocated = true;
        hits.push({ start: number.start, end, tags: target.tags });
      }
    });
  }
}
