/** A piece of text that a finding consists of, as it reads once every encoding around it is undone. */
export type FoundValue = {
  readonly text: string;
  /**
   * What counts as the same value elsewhere: the text wherever it stands, the text as a word of its own, or its digits
   * however they are grouped.
   */
  readonly match: "anywhere" | "word" | "digits";
  /** A `rest` is a later line of a value that was counted at its first. A `variant` may stand nowhere in the output. */
  readonly role?: "rest" | "variant";
};

/** Only masking needs to know what was found, so a scan never calls this. */
export type ReadValues = () => readonly FoundValue[];

/** A shorter secret may be part of an ordinary word by chance. */
const ANYWHERE_CHARS_MIN = 8;

export const secretValue = (text: string): FoundValue => ({
  text,
  match: text.length < ANYWHERE_CHARS_MIN ? "word" : "anywhere",
});
export const digitsValue = (written: string): FoundValue => ({ text: written.replace(/\D/g, ""), match: "digits" });

/**
 * The tags of one output. A value known only by its shape is a suspect: it counts unless the output, before or after,
 * says what else that very value is, as the header "order id" does for the cells below it.
 */
export class Findings {
  /** Whether every finding is wanted, with its values. Otherwise the search for a tag ends at its first finding. */
  readonly keepsValues: boolean;
  readonly #values = new Map<string, FoundValue[]>();
  readonly #suspects = new Map<string, string>();
  readonly #explained = new Set<string>();

  constructor(keeps: "tags" | "values") {
    this.keepsValues = keeps === "values";
  }

  /** Gives whether the tag is now settled, so that a search can stop. */
  add(tag: string, readValues: ReadValues): boolean {
    const values = this.#values.get(tag) ?? [];
    this.#values.set(tag, values);
    if (this.keepsValues) for (const value of readValues()) if (value.text !== "") values.push(value);
    if (tag === "SSN") this.add("PII", readValues);
    return !this.keepsValues;
  }

  /** True once a further finding of the tag would change nothing. */
  isSettled(tag: string): boolean {
    return this.#values.size > 0 && !this.keepsValues && this.#values.has(tag);
  }

  suspect(tag: string, value: string): void {
    this.#suspects.set(value, tag);
  }

  explain(value: string): void {
    this.#explained.add(value);
  }

  /** Decides on the suspects, and gives the values of each tag that was found. */
  close(): ReadonlyMap<string, readonly FoundValue[]> {
    for (const [value, tag] of this.#suspects) {
      if (!this.#explained.has(value))
        this.add(tag, () => [tag === "secret" ? secretValue(value) : digitsValue(value)]);
    }
    return this.#values;
  }
}
