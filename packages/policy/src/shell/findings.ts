/** Stands for text that cannot be known without running the command. No command can hold this character. */
export const HOLE = "\0";

export function hasHole(text: string): boolean {
  return text.includes(HOLE);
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
  /** All the text that expansions, nested commands and joined paths come to. */
  workCharsMax: 1_000_000,
} as const;

export type Found = { readonly values: readonly string[]; readonly unreadable: boolean };

/** Ends a reading, as the command is past a limit or is not one that can be followed. */
export class Unreadable extends Error {}

export class Findings {
  readonly #values = new Set<string>();
  #unreadable = false;

  add(value: string): void {
    if (hasHole(value) || this.#values.size >= SHELL_LIMITS.valuesMax) this.doubt();
    else this.#values.add(value);
  }

  /** For a value that other values must not crowd out. */
  addUrgent(value: string): void {
    if (this.#values.size < 2 * SHELL_LIMITS.valuesMax) this.#values.add(value);
  }

  doubt(): void {
    this.#unreadable = true;
  }

  get isInDoubt(): boolean {
    return this.#unreadable;
  }

  get found(): Found {
    return { values: [...this.#values], unreadable: this.#unreadable };
  }
}
