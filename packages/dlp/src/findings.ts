/**
 * The tags of one output. A value known only by its shape is a suspect: it counts unless the output, before or after,
 * says what else that very value is, as the header "order id" does for the cells below it.
 */
export class Findings {
  readonly #tags = new Set<string>();
  readonly #suspects = new Map<string, string>();
  readonly #explained = new Set<string>();

  add(tag: string): void {
    this.#tags.add(tag);
    if (tag === "SSN") this.#tags.add("PII");
  }

  has(tag: string): boolean {
    return this.#tags.has(tag);
  }

  suspect(tag: string, value: string): void {
    this.#suspects.set(value, tag);
  }

  explain(value: string): void {
    this.#explained.add(value);
  }

  tags(): string[] {
    for (const [value, tag] of this.#suspects) if (!this.#explained.has(value)) this.add(tag);
    return [...this.#tags].sort();
  }
}
