import { provenanceLimits } from "./limits.ts";
import type { Fingerprint } from "./terms.ts";
import { termsIn } from "./text-terms.ts";

/** Sorted, so that a lookup can halve, and so that nobody learns the order of the words. */
export function printsOf(terms: Iterable<string>, fingerprint: Fingerprint): number[] {
  return Array.from(terms, (term) => fingerprint(term)).sort((a, b) => a - b);
}

export function holdsPrint(sorted: readonly number[], print: number): boolean {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) < print) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === print;
}

/** The first of the distinct terms, up to a bound. */
export class TermSet {
  readonly terms = new Set<string>();
  readonly #sizeMax: number;
  #isComplete = true;

  constructor(sizeMax: number) {
    this.#sizeMax = sizeMax;
  }

  get isComplete(): boolean {
    return this.#isComplete;
  }

  /** False if there is no room for it. */
  add(term: string): boolean {
    if (this.terms.size < this.#sizeMax) this.terms.add(term);
    else if (!this.terms.has(term)) this.#isComplete = false;
    return this.#isComplete;
  }
}

/** The text up to the last space before the bound, as half a word could be another's. */
export function startOf(text: string): string {
  const { textCharsMax } = provenanceLimits;
  return text.length <= textCharsMax ? text : text.slice(0, Math.max(0, text.lastIndexOf(" ", textCharsMax)));
}

export function promptFingerprints(
  prompt: string,
  fingerprint: Fingerprint,
): { fingerprints: number[]; isComplete: boolean } {
  const [text, found] = [startOf(prompt), new TermSet(provenanceLimits.poolPrintsMax.prompt)];
  for (const term of termsIn(text)) if (!found.add(term)) break;
  return {
    fingerprints: printsOf(found.terms, fingerprint),
    isComplete: found.isComplete && text.length === prompt.length,
  };
}
