import { findDestinations } from "./destinations.ts";
import { unmask } from "./disguises.ts";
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

type Unpacked = Pick<Argument, "texts" | "keys" | "hasHiddenValues" | "hasTooManyLayers"> & {
  readonly leaves: readonly Scalar[];
  /** The strings that were replaced by the values that they hold. */
  readonly containers: readonly string[];
};

/** Replaces each string that holds JSON by the values in it, layer by layer. */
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
 * The value that a param names. Where tool servers may read it in several ways, the `possible` views hold them all,
 * for operators that hit on a match. Operators that hit on a mismatch take the plain view, which gives no benefit of
 * the doubt.
 */
export class Argument {
  static readonly UNREADABLE = new Argument(null, [""], false, true);

  /** It may hold values that are not among its leaves. */
  readonly isUnreadable: boolean;
  /** Only a lenient server would find it: under another spelling of its name, or in JSON that a string holds. */
  readonly mayBeMissed: boolean;
  readonly #value: Json;
  readonly #steps: readonly string[];
  #leaves: readonly Scalar[] | undefined;
  #possibleLeaves: readonly Scalar[] | undefined;
  #possibleKeys: ReadonlySet<string> | undefined;
  #keysByLeaf: readonly (readonly string[])[] | undefined;
  #destinations: Destinations | undefined;
  #unpackedOnce: Unpacked | undefined;

  /** `steps` is empty for `*`. */
  constructor(value: Json, steps: readonly string[], mayBeMissed: boolean, isUnreadable = false) {
    this.isUnreadable = isUnreadable;
    this.#value = value;
    this.#steps = steps;
    this.mayBeMissed = mayBeMissed;
  }

  get isPresent(): boolean {
    return this.#steps.length === 0 ? this.leaves.length > 0 : this.#value !== null;
  }

  get mayBeMissing(): boolean {
    return this.mayBeMissed || !this.isPresent;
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

  /** JSON in a string repeats a key or has too many layers, so a server may find a key or a value that is not among these. */
  get hasHiddenValues(): boolean {
    return this.#unpacked.hasHiddenValues;
  }

  /** JSON in a string has more layers than are read, so its innermost values are not among the leaves. */
  get hasTooManyLayers(): boolean {
    return this.#unpacked.hasTooManyLayers;
  }

  get #unpacked(): Unpacked {
    this.#unpackedOnce ??= unpacked(this.#value, this.leaves);
    return this.#unpackedOnce;
  }

  /** The same values, as if a param had named them. */
  named(): Argument {
    return new Argument(this.#value, ["values"], this.mayBeMissed);
  }

  /** The values that are known, as if there were no others. */
  known(): Argument {
    return new Argument(this.#value, this.#steps, this.mayBeMissed);
  }

  get possibleLeaves(): readonly Scalar[] {
    if (this.#possibleLeaves) return this.#possibleLeaves;
    const readings = [...this.#unpacked.leaves, ...this.#unpacked.containers];
    for (const leaf of readings.slice()) {
      const unmasked = typeof leaf === "string" ? unmask(leaf) : leaf;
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
