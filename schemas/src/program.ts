/**
 * JavaScript that is written for one schema. avsc shares its code among all types, so V8 can specialise none of it, and
 * it takes twice as long or more. Only our own schemas' names reach the source.
 */
export class Program {
  /** Names by their definitions, so that what two types have in common is declared, and optimised, once. */
  readonly #names = new Map<string, string>();

  declare(definition: string): string {
    const name = this.#names.get(definition) ?? `part${this.#names.size}`;
    this.#names.set(definition, name);
    return name;
  }

  /** The value of an expression, which may use what was declared and what is given. */
  evaluate<Value>(expression: string, given: Readonly<Record<string, unknown>> = {}): Value {
    const source = [...this.#names].map(([definition, name]) => `const ${name} = ${definition};`).join("\n");
    const run = new Function(...Object.keys(given), `"use strict";\n${source}\nreturn ${expression};`);
    return run(...Object.values(given));
  }
}
