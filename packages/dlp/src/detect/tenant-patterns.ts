/** Searches for the patterns of a tenant's own tags. */

import { RE2JS } from "re2js";
import type { Findings, FoundValue } from "../findings.ts";
import { isWordChar } from "../matches.ts";
import { PLACEHOLDER } from "./placeholder.ts";

const COMPILED_MAX = 256;
const compiled = new Map<string, RE2JS>();

/**
 * Compiles a pattern through an LRU cache. A map keeps its keys in the order of insertion, so its first is the least
 * recently used.
 */
function compile(pattern: string): RE2JS {
  const regex = compiled.get(pattern) ?? RE2JS.compile(pattern);
  compiled.delete(pattern);
  compiled.set(pattern, regex);
  const [oldest] = compiled.keys();
  if (compiled.size > COMPILED_MAX && oldest !== undefined) compiled.delete(oldest);
  return regex;
}

/** A tenant's own patterns. Each is tried on one key or value at a time, so `^` and `$` mean its start and end. */
export class TenantPatterns {
  readonly #findings: Findings;
  #open: { tag: string; regex: RE2JS }[];

  constructor(patterns: readonly { tag: string; pattern: string }[], findings: Findings) {
    this.#findings = findings;
    this.#open = patterns.map(({ tag, pattern }) => ({ tag, regex: compile(pattern) }));
  }

  /** True once no pattern could add a tag. */
  get settled(): boolean {
    return this.#open.length === 0;
  }

  search(text: string): void {
    for (const { tag, regex } of this.#open) {
      if (this.#findings.isSettled(tag) || !regex.test(text)) continue;
      if (text.includes(PLACEHOLDER) && matchesIn(text, regex).next().done) continue;
      if (this.#findings.add(tag, () => [...matchesIn(text, regex)])) {
        this.#open = this.#open.filter((pattern) => pattern.tag !== tag);
      }
    }
  }
}

/** The matches of a pattern, except those that lie inside a placeholder. */
function* matchesIn(text: string, regex: RE2JS): Generator<FoundValue> {
  const isEdge = (index: number): boolean => !isWordChar(text, index - 1) || !isWordChar(text, index);
  let mask = text.indexOf(PLACEHOLDER);
  for (const matcher = regex.matcher(text); matcher.find(); ) {
    const [start, end] = [matcher.start(), matcher.end()];
    while (mask >= 0 && mask + PLACEHOLDER.length < Math.max(end, start + 1))
      mask = text.indexOf(PLACEHOLDER, mask + 1);
    if (mask >= 0 && mask <= start) continue;
    yield { text: text.slice(start, end), match: isEdge(start) && isEdge(end) ? "word" : "anywhere" };
  }
}
