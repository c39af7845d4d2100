import { RE2JS } from "re2js";
import type { Findings } from "../findings.ts";

const COMPILED_MAX = 256;
const compiled = new Map<string, RE2JS>();

/** A map keeps its keys in the order set, so its first is the one used longest ago. */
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
      if (this.#findings.has(tag) || !regex.test(text)) continue;
      this.#findings.add(tag);
      this.#open = this.#open.filter((pattern) => pattern.tag !== tag);
    }
  }
}
