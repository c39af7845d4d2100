/**
 * The basic values of shell analysis: unknown text, the limits on work, and the sets in which results are collected.
 */

/** Stands for text that cannot be known without running the command. No command can contain this character. */
export const UNKNOWN = "\0";

export function hasUnknown(text: string): boolean {
  return text.includes(UNKNOWN);
}

/**
 * Stands for text that comes from the machine and not from the command: a variable of the environment, or what a
 * program reports, such as a process's id.
 */
export function placeholder(name: string): string {
  return `\${${name.replace(/\W/g, "_")}}`;
}

export const SHELL_LIMITS = {
  commandCharsMax: 65_536,
  nestingMax: 64,
  /** The values that one word, one variable or the working folder may have. */
  alternativesMax: 256,
  valuesMax: 4096,
  /** The total length of all expansions, nested commands and joined paths. */
  workCharsMax: 1_000_000,
} as const;

/** The values that were found, and whether there may be others that could not be worked out. */
export type Found = { readonly values: readonly string[]; readonly unreadable: boolean };

/** Thrown to end the analysis, when a command is past a limit or cannot be followed. */
export class UnreadableCommand extends Error {}

/** Collects one result of the analysis, such as the files that are read. */
export class ResultSet {
  readonly #values = new Set<string>();
  #unreadable = false;

  add(value: string): void {
    if (hasUnknown(value) || this.#values.size >= SHELL_LIMITS.valuesMax) this.markUncertain();
    else this.#values.add(value);
  }

  /** Adds a value even to a full set, so that other values cannot crowd it out. */
  addPastLimit(value: string): void {
    if (this.#values.size < 2 * SHELL_LIMITS.valuesMax) this.#values.add(value);
  }

  markUncertain(): void {
    this.#unreadable = true;
  }

  get isUncertain(): boolean {
    return this.#unreadable;
  }

  get found(): Found {
    return { values: [...this.#values], unreadable: this.#unreadable };
  }
}

/** One word of a command, once it is expanded. */
export type Word = {
  readonly values: readonly string[];
  /** False if it may become several arguments, or none, and so shift those after it. */
  readonly isOne: boolean;
  /** Set if it is certain to be just this text. */
  readonly text?: string;
  /** The file, if the word is just its text, as `"$(cat VERSION)"` is. */
  readonly textOf?: string;
};

/** Makes a set of the names in a text, which are separated by white space. */
export function setOf(names: string): ReadonlySet<string> {
  return new Set(names.split(/\s+/).filter(Boolean));
}
