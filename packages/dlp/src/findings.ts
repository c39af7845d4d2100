/** Collects what the detectors find in one output: its tags and, for masking, the values behind each tag. */

/** A piece of text that is part of a finding, after every encoding around it has been undone. */
export type FoundValue = {
  readonly text: string;
  /**
   * What counts as the same value elsewhere: the text wherever it stands, the text as a word of its own, or its digits
   * however they are grouped.
   */
  readonly match: "anywhere" | "word" | "digits";
  /**
   * A `rest` is a later line of a value that was counted at its first line. A `variant` is another spelling, which need
   * not occur in the output.
   */
  readonly role?: "rest" | "variant";
};

/** Reads the values of a finding. It is a callback because only masking needs them, so a plain scan skips the work. */
export type ReadValues = () => readonly FoundValue[];

/** The shortest secret that is masked even inside a word. A shorter one may be part of an ordinary word by chance. */
const ANYWHERE_CHARS_MIN = 8;

/** A secret's text, as a value to mask. */
export const secretValue = (text: string): FoundValue => ({
  text,
  match: text.length < ANYWHERE_CHARS_MIN ? "word" : "anywhere",
});
/** A number, as a value to mask however its digits are grouped. */
export const digitsValue = (written: string): FoundValue => ({ text: written.replace(/\D/g, ""), match: "digits" });

/**
 * The findings of one output. A value that is known only by its shape is a candidate. It counts unless some other part
 * of the output says what else that value is, as the header "order id" does for the cells below it.
 */
export class Findings {
  /** Whether every finding is wanted, with its values. Otherwise the search for a tag ends at its first finding. */
  readonly keepsValues: boolean;
  readonly #values = new Map<string, FoundValue[]>();
  readonly #candidates = new Map<string, string>();
  readonly #ruledOut = new Set<string>();

  constructor(keeps: "tags" | "values") {
    this.keepsValues = keeps === "values";
  }

  /** Adds a finding, and returns whether the tag is now settled, so that a search can stop. */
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

  /** Adds a value that counts as a finding unless it is ruled out before the scan ends. */
  addCandidate(tag: string, value: string): void {
    this.#candidates.set(value, tag);
  }

  /** Notes that the output says what else this value is, so that it does not count as a candidate. */
  ruleOut(value: string): void {
    this.#ruledOut.add(value);
  }

  /** Adds the candidates that were not ruled out, and returns the values of each tag that was found. */
  close(): ReadonlyMap<string, readonly FoundValue[]> {
    for (const [value, tag] of this.#candidates) {
      if (!this.#ruledOut.has(value)) this.add(tag, () => [tag === "secret" ? secretValue(value) : digitsValue(value)]);
    }
    return this.#values;
  }
}
