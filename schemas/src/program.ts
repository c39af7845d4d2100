/** Collects generated JavaScript. */

/**
 * The source of a reader or writer that is generated for one schema. avsc shares its code among all types, so V8 cannot
 * specialise it, and it takes twice as long or more. Only the names in our own schemas reach this source.
 */
export class Program {
  /** The name of each definition, so that what two types have in common is declared and optimised once. */
  readonly #names = new Map<string, string>();

  declare(definition: string): string {
    const name = this.#names.get(definition) ?? `part${this.#names.size}`;
    this.#names.set(definition, name);
    return name;
  }

  /** Evaluates an expression, which may use the declarations and the given values. */
  evaluate<Value>(expression: string, given: Readonly<Record<string, unknown>> = {}): Value {
    const source = [...this.#names].map(([definition, name]) => `const ${name} = ${definition};`).join("\n");
    const run = new Function(...Object.keys(given), `"use strict";\n${source}\nreturn ${expression};`);
    return run(...Object.values(given));
  }
}
