/** Tracks the values that a command's variables and positional arguments may have. */

import { placeholder, SHELL_LIMITS, UNKNOWN, type Word } from "./results.ts";

/** The most rounds of a loop that are followed. A variable that still changes after them becomes unknown. */
const ROUNDS_MAX = 2;
const ARGUMENTS = "@";

/** A command's variables. No branch is ruled out, so each keeps every value that it was ever given. */
export class Variables {
  readonly #values = new Map<string, Set<string>>();
  /** The names that the command has set on every path to this point. */
  readonly #certain = new Set<string>();
  readonly #certainInOrder: string[] = [];
  /** Whether this is another shell, which sees only the variables that were exported. */
  #isInChild = false;
  #arguments: { words: readonly Word[]; isShifted: boolean } = {
    words: [{ values: [UNKNOWN], isOne: false }],
    isShifted: false,
  };
  /** For each loop that is being walked, the names that its round has used, and those that then changed. */
  readonly #loops: { used: Set<string>; changed: Set<string> }[] = [];

  /**
   * The values that a variable may have. One that the command may not have set can also be empty, or the environment's.
   */
  valuesOf(name: string): readonly string[] {
    for (const { used } of this.#loops) used.add(name);
    const values = [...(this.#values.get(name) ?? [placeholder(name)])];
    return this.isCertain(name) && !this.#isInChild && values.length > 0 ? values : [...values, ""];
  }

  givenTo(name: string): readonly string[] {
    return [...(this.#values.get(name) ?? [])];
  }

  get names(): readonly string[] {
    return [...this.#values.keys()];
  }

  assign(name: string, values: readonly string[]): void {
    const known = this.#values.get(name) ?? new Set();
    this.#values.set(name, known);
    const sizeBefore = known.size;
    for (const value of values) known.add(known.size < SHELL_LIMITS.alternativesMax ? value : UNKNOWN);
    if (known.size > sizeBefore) this.#recordChange(name);
  }

  isCertain(name: string): boolean {
    return this.#certain.has(name);
  }

  makeCertain(name: string): void {
    if (!this.#certain.has(name)) this.#certainInOrder.push(name);
    this.#certain.add(name);
  }

  unset(name: string): void {
    this.#certain.delete(name);
    this.assign(name, [""]);
  }

  /**
   * Walks code that may not run, or that runs in a shell of its own, so that what it sets is not certain afterwards.
   */
  inBranch<Result>(walk: () => Result): Result {
    const count = this.#certainInOrder.length;
    const result = walk();
    for (const name of this.#certainInOrder.splice(count)) this.#certain.delete(name);
    return result;
  }

  inChild(walk: () => void): void {
    const isInChild = this.#isInChild;
    this.#isInChild = true;
    this.inBranch(walk);
    this.#isInChild = isInChild;
  }

  /** Walks a loop's body again for as long as it changes a variable that its next round would use. */
  inLoop(walk: () => void): void {
    const loop = { used: new Set<string>(), changed: new Set<string>() };
    this.#loops.push(loop);
    const givenUp = new Set<string>();
    for (let round = 1; ; round++) {
      loop.used.clear();
      loop.changed.clear();
      this.inBranch(walk);
      const changed = [...loop.changed].filter((name) => !givenUp.has(name));
      if (changed.length === 0) break;
      for (const name of round >= ROUNDS_MAX ? changed : []) {
        givenUp.add(name);
        this.assign(name, [UNKNOWN]);
      }
    }
    this.#loops.pop();
  }

  withArguments<Result>(words: readonly Word[], walk: () => Result): Result {
    const outer = this.#arguments;
    this.#arguments = { words, isShifted: false };
    const result = walk();
    this.#arguments = outer;
    return result;
  }

  /** The values of a positional argument. `position` is a number from 1, `@` or `*`. */
  argumentAt(position: string): readonly string[] {
    for (const { used } of this.#loops) used.add(ARGUMENTS);
    const { words, isShifted } = this.#arguments;
    const isExact = /^\d+$/.test(position) && !isShifted && words.every(({ isOne }) => isOne);
    if (isExact) return words[Number(position) - 1]?.values ?? [""];
    return [...words.flatMap(({ values }) => values), ""];
  }

  /** After `shift` or `set --`, any argument may stand at any position. */
  shiftArguments(added: readonly Word[] = []): void {
    const { words, isShifted } = this.#arguments;
    if (!isShifted || added.length > 0) this.#recordChange(ARGUMENTS);
    this.#arguments = { words: [...words, ...added], isShifted: true };
  }

  #recordChange(name: string): void {
    for (const { used, changed } of this.#loops) if (used.has(name)) changed.add(name);
  }
}
