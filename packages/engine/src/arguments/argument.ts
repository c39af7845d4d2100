import { findDestinations } from "./destinations.ts";
import { unmask } from "./disguises.ts";
import type { Destinations } from "./host.ts";
import { embeddedJson, type Json, keysOf, leavesOf, type Scalar } from "./json.ts";
import { keysOfValue } from "./loose-equality.ts";

type Unpacked = Pick<Argument, "texts" | "keys" | "hasHiddenValues"> & { readonly leaves: readonly Scalar[] };

function unpacked(value: Json, outer: readonly Scalar[]): Unpacked {
  const inner = outer.map((leaf) => (typeof leaf === "string" ? embeddedJson(leaf) : undefined));
  if (inner.every((json) => json === undefined)) {
    return { leaves: outer, texts: outer.map(String), keys: keysOf(value), hasHiddenValues: false };
  }
  const quotesIn = (text: string) => text.split('"').length;
  const leaves = outer.flatMap((leaf, index) => leavesOf(inner[index] ?? leaf));
  const keys = keysOf([value, inner.map((json) => json ?? null)]);
  // Each string has two quotes, and may hold more, so only a dropped one leaves the text with too many.
  const hasHiddenValues = inner.some((json, index) => {
    const strings =
      json === undefined ? [] : [...keysOf(json), ...leavesOf(json)].filter((each) => typeof each === "string");
    return (
      json !== undefined &&
      quotesIn(String(outer[index])) - 1 > strings.reduce((sum, each) => sum + quotesIn(each) + 1, 0)
    );
  });
  return { leaves, texts: leaves.map(String), keys, hasHiddenValues };
}

/**
 * The value that a param names. Where tool servers may read it in several ways, the `possible` views hold them all,
 * for operators that hit on a match. Operators that hit on a mismatch take the plain view, which gives no benefit of
 * the doubt.
 */
export class Argument {
  static readonly UNREADABLE = new Argument(null, [""], false, true);

  /** It may hold values that are not among its leaves. */
  readonly isUnreadable: boolean;
  readonly #value: Json;
  readonly #steps: readonly string[];
  readonly #isInsideText: boolean;
  #leaves: readonly Scalar[] | undefined;
  #possibleLeaves: readonly Scalar[] | undefined;
  #possibleKeys: ReadonlySet<string> | undefined;
  #keysByLeaf: readonly (readonly string[])[] | undefined;
  #destinations: Destinations | undefined;
  #unpackedOnce: Unpacked | undefined;

  /** `steps` is empty for `*`. `isInsideText` says that the path led through JSON held in a string. */
  constructor(value: Json, steps: readonly string[], isInsideText: boolean, isUnreadable = false) {
    this.isUnreadable = isUnreadable;
    this.#value = value;
    this.#steps = steps;
    this.#isInsideText = isInsideText;
  }

  get isPresent(): boolean {
    return this.#steps.length === 0 ? this.leaves.length > 0 : this.#value !== null;
  }

  get mayBeMissing(): boolean {
    return this.#isInsideText || !this.isPresent;
  }

  get leaves(): readonly Scalar[] {
    this.#leaves ??= leavesOf(this.#value);
    return this.#leaves;
  }

  /** The values, where a string that holds JSON stands for the values in that. */
  get innerLeaves(): readonly Scalar[] {
    return this.#unpacked.leaves;
  }

  get texts(): readonly string[] {
    return this.#unpacked.texts;
  }

  get keys(): readonly string[] {
    return this.#unpacked.keys;
  }

  /** As in `{ "bob@acme.com": "writer" }`. */
  get keysWithAddresses(): readonly string[] {
    return this.keys.filter((key) => key.includes("@") || key.includes("//"));
  }

  /** JSON in a string repeats a key, and a server may take the value that parsing dropped. */
  get hasHiddenValues(): boolean {
    return this.#unpacked.hasHiddenValues;
  }

  get #unpacked(): Unpacked {
    this.#unpackedOnce ??= unpacked(this.#value, this.leaves);
    return this.#unpackedOnce;
  }

  /** The same values, as if a param had named them. */
  named(): Argument {
    return new Argument(this.#value, ["values"], this.#isInsideText);
  }

  /** The values that are known, as if there were no others. */
  known(): Argument {
    return new Argument(this.#value, this.#steps, this.#isInsideText);
  }

  get possibleLeaves(): readonly Scalar[] {
    if (this.#possibleLeaves) return this.#possibleLeaves;
    const readings = [...this.leaves];
    for (const leaf of this.leaves) {
      if (typeof leaf !== "string") continue;
      for (const inner of leavesOf(embeddedJson(leaf) ?? null)) readings.push(inner);
      const unmasked = unmask(leaf);
      if (unmasked !== leaf) readings.push(unmasked);
    }
    this.#possibleLeaves = readings;
    return readings;
  }

  get keysByLeaf(): readonly (readonly string[])[] {
    this.#keysByLeaf ??= this.leaves.map(keysOfValue);
    return this.#keysByLeaf;
  }

  get possibleKeys(): ReadonlySet<string> {
    if (this.#possibleKeys) return this.#possibleKeys;
    const keys = new Set<string>();
    for (const leaf of this.possibleLeaves) for (const key of keysOfValue(leaf)) keys.add(key);
    this.#possibleKeys = keys;
    return keys;
  }

  get destinations(): Destinations {
    this.#destinations ??= findDestinations(this.#value, this.#steps);
    return this.#destinations;
  }
}
