/** Makes and searches lists of fingerprints, which are the keyed digests that stand in for a text's terms. */

import { provenanceLimits } from "./limits.ts";
import type { Fingerprint } from "./terms.ts";
import { termsIn } from "./text-terms.ts";

/** Fingerprints are keyed by scope. This one is for stored items, which all sessions share. No session has this id. */
export const STORE_SCOPE = "";

/** The scope of a session's terms. Nothing is kept for a call with no session, so any scope but the stores' will do. */
export function termScope(session: string | null): string {
  return session ?? " ";
}

/** The terms' fingerprints. They are sorted to allow a binary search, and to hide the order of the words. */
export function fingerprintsOf(terms: Iterable<string>, fingerprint: Fingerprint): number[] {
  return Array.from(terms, (term) => fingerprint(term)).sort((a, b) => a - b);
}

/** Whether a sorted list contains the fingerprint. */
export function hasFingerprint(sorted: readonly number[], fingerprint: number): boolean {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) < fingerprint) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === fingerprint;
}

/** A set that keeps the first distinct terms up to a limit, and knows whether it had to drop any. */
export class TermSet {
  readonly terms = new Set<string>();
  readonly #sizeMax: number;
  isComplete = true;

  constructor(sizeMax: number) {
    this.#sizeMax = sizeMax;
  }

  /** False if there is no room for it. */
  add(term: string): boolean {
    if (this.terms.size < this.#sizeMax) this.terms.add(term);
    else if (!this.terms.has(term)) this.isComplete = false;
    return this.isComplete;
  }
}

/** The text up to the last space before the size limit. Half a word could be mistaken for another word. */
export function startOf(text: string): string {
  const { textCharsMax } = provenanceLimits;
  return text.length <= textCharsMax ? text : text.slice(0, Math.max(0, text.lastIndexOf(" ", textCharsMax)));
}

/** The fingerprints of a prompt's terms. `isComplete` is false if the prompt was too long to keep them all. */
export function promptFingerprints(
  prompt: string,
  fingerprint: Fingerprint,
): { fingerprints: number[]; isComplete: boolean } {
  const [text, found] = [startOf(prompt), new TermSet(provenanceLimits.poolFingerprintsMax.prompt)];
  for (const term of termsIn(text)) if (!found.add(term)) break;
  return {
    fingerprints: fingerprintsOf(found.terms, fingerprint),
    isComplete: found.isComplete && text.length === prompt.length,
  };
}
