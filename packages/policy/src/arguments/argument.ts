/** The values that a path found in a call, in each of the forms that the operators compare. */

import { findDestinations } from "./destinations.ts";
import { normalizeVisible } from "./encodings.ts";
import type { Destinations } from "./host.ts";
import {
  embeddedJson,
  type Json,
  keysOf,
  LAYERS_MAX,
  leavesOf,
  repeatsKey,
  type Scalar,
  scalarsWrittenIn,
} from "./json.ts";
import { keysOfValue } from "./loose-equality.ts";

export type ArgumentFlags = Partial<Pick<Argument, "mayBeMissed" | "isOnlyInLists" | "isUnreadable">>;

type Unpacked = Pick<Argument, "texts" | "keys" | "hasHiddenValues" | "hasTooManyLayers"> & {
  readonly leaves: readonly Scalar[];
  /** The strings of JSON that were replaced by the values in them. */
  readonly containers: readonly string[];
};

/** Replaces each string of JSON by the values in it, layer by layer. */
function unpacked(value: Json, outer: readonly Scalar[]): Unpacked {
  const [leaves, containers, bodies]: [Scalar[], string[], Json[]] = [[], [], [value]];
  let [hasTooManyLayers, hasRepeatedKey] = [false, false];
  function add(leaf: Scalar, layers: number): void {
    const json = typeof leaf === "string" ? embeddedJson(leaf) : undefined;
    if (typeof leaf !== "string" || json === undefined || layers === LAYERS_MAX) {
      hasTooManyLayers ||= json !== undefined;
      leaves.push(leaf);
      return;
    }
    const repeats = repeatsKey(leaf, json);
    hasRepeatedKey ||= repeats;
    containers.push(leaf);
    bodies.push(json);
    for (const inner of repeats ? scalarsWrittenIn(leaf) : leavesOf(json)) add(inner, layers + 1);
  }
  for (const leaf of outer) add(leaf, 0);
  const hasHiddenValues = hasTooManyLayers || hasRepeatedKey;
  return { leaves, containers, texts: leaves.map(String), keys: keysOf(bodies), hasHiddenValues, hasTooManyLayers };
}

/**
 * The values at one path. Each form of them is computed on first use. Tool servers may read a value in several ways, so
 * the `possible` forms list every reading, for operators that look for a match. Operators that look for a mismatch use
 * the value as it was written. Either way, an ambiguous value counts against the call.
 */
export class Argument {
  static readonly UNREADABLE = new Argument(null, [""], { isUnreadable: true });

  /** True if there may be more values than `leaves` shows. */
  readonly isUnreadable: boolean;
  /** True if only a lenient server would find it, for example under another spelling or inside a string of JSON. */
  readonly mayBeMissed: boolean;
  /** True if it was found only in lists that its path does not mention, where a server that expects none finds nothing. */
  readonly isOnlyInLists: boolean;
  readonly #value: Json;
  readonly #steps: readonly string[];
  #leaves: readonly Scalar[] | undefined;
  #possibleLeaves: readonly Scalar[] | undefined;
  #possibleKeys: ReadonlySet<string> | undefined;
  #comparisonKeys: readonly (readonly string[])[] | undefined;
  #destinations: Destinations | undefined;
  #unpackedOnce: Unpacked | undefined;

  /** `steps` is empty for `*`. */
  constructor(
    value: Json,
    steps: readonly string[],
    { mayBeMissed = false, isOnlyInLists = false, isUnreadable = false }: ArgumentFlags = {},
  ) {
    this.isUnreadable = isUnreadable;
    this.#value = value;
    this.#steps = steps;
    this.mayBeMissed = mayBeMissed;
    this.isOnlyInLists = isOnlyInLists;
  }

  get isPresent(): boolean {
    return this.#steps.length === 0 ? this.leaves.length > 0 : this.#value !== null;
  }

  get mayBeMissing(): boolean {
    return this.mayBeMissed || !this.isPresent;
  }

  /** Every scalar, at any depth. */
  get leaves(): readonly Scalar[] {
    this.#leaves ??= leavesOf(this.#value);
    return this.#leaves;
  }

  /** The leaves, with each string of JSON replaced by the values in it. */
  get innerLeaves(): readonly Scalar[] {
    return this.#unpacked.leaves;
  }

  get texts(): readonly string[] {
    return this.#unpacked.texts;
  }

  get keys(): readonly string[] {
    return this.#unpacked.keys;
  }

  /** The keys that may be an address or a URL, as in `{ "bob@acme.com": "writer" }`. */
  get keysWithAddresses(): readonly string[] {
    return this.keys.filter((key) => key.includes("@") || key.includes("//"));
  }

  /** True if a string of JSON repeats a key or has too many layers, so that a server may find other keys or values. */
  get hasHiddenValues(): boolean {
    return this.#unpacked.hasHiddenValues;
  }

  /** True if a string of JSON has more layers than are decoded, so that its innermost values are unknown. */
  get hasTooManyLayers(): boolean {
    return this.#unpacked.hasTooManyLayers;
  }

  get #unpacked(): Unpacked {
    this.#unpackedOnce ??= unpacked(this.#value, this.leaves);
    return this.#unpackedOnce;
  }

  /** A copy that is read as if a path other than `*` had found it. */
  named(): Argument {
    return new Argument(this.#value, ["values"], { mayBeMissed: this.mayBeMissed });
  }

  /** A copy with only the known values, which is therefore not unreadable. */
  known(): Argument {
    return new Argument(this.#value, this.#steps, { mayBeMissed: this.mayBeMissed });
  }

  /** The values as written, as decoded from strings of JSON, and without invisible or full-width characters. */
  get possibleLeaves(): readonly Scalar[] {
    if (this.#possibleLeaves) return this.#possibleLeaves;
    const readings = [...this.#unpacked.leaves, ...this.#unpacked.containers];
    for (const leaf of readings.slice()) {
      const normalized = typeof leaf === "string" ? normalizeVisible(leaf) : leaf;
      if (normalized !== leaf) readings.push(normalized);
    }
    this.#possibleLeaves = readings;
    return readings;
  }

  /** The comparison keys of each leaf. See loose-equality.ts. */
  get comparisonKeys(): readonly (readonly string[])[] {
    this.#comparisonKeys ??= this.leaves.map(keysOfValue);
    return this.#comparisonKeys;
  }

  /** The comparison keys of all the possible leaves. */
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
