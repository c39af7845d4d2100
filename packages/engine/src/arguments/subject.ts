import { Argument } from "./argument.ts";
import { embeddedJson, isJsonList, type Json, type JsonObject } from "./json.ts";
import { type Found, valuesAt } from "./paths.ts";
import { VIEWS, type ViewName } from "./views.ts";

/** Names values of a call or of its output. */
export type Selector = {
  /** The same for selectors that name the same values. */
  readonly id: string;
  readonly of: "param" | "literal param" | "result";
  readonly path: string;
  /** Empty for `*`. */
  readonly steps: readonly string[];
  readonly view: ViewName | undefined;
};

export function selectorOf(of: Selector["of"], path: string, view?: ViewName): Selector {
  return { id: `${of} ${view ?? "values"} ${path}`, of, path, steps: path === "*" ? [] : path.split("."), view };
}

/** An output, taken apart. `envelope` is what only its server could write, and `bodies` is all of its structure. */
export type Result = {
  readonly envelope: Json;
  readonly whole: Json;
  readonly bodies: readonly Json[];
  /** Some text in it starts like a structure, and could not be read as one. */
  readonly isGarbled: boolean;
};

/** What is null cannot be read. */
type Parts = {
  readonly arguments: (() => JsonObject) | null;
  readonly resource?: () => string | undefined;
  readonly result?: Result | null;
};

/** All that a condition needs of a subject. */
export type Readable = Pick<Subject, "read">;

/** What conditions are tested on. Each value is read once, however many test it. */
export class Subject {
  readonly #parts: Parts;
  #read: Map<string, Argument> | undefined;
  #root: JsonObject | undefined;
  #unpacked: Map<string, Json> | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  read(selector: Selector): Argument {
    this.#read ??= new Map();
    let argument = this.#read.get(selector.id);
    if (argument === undefined) {
      argument = selector.view ? this.#viewed(selector, selector.view) : this.#resolve(selector);
      this.#read.set(selector.id, argument);
    }
    return argument;
  }

  /** The same subject, in which a shell command does only what it is known to do. */
  withoutShellDoubt(): Readable {
    return {
      read: (selector) => {
        const argument = this.read(selector);
        const isInDoubt = argument.isUnreadable && selector.view?.startsWith("shell_");
        return isInDoubt && !this.read(selectorOf(selector.of, selector.path)).isUnreadable
          ? argument.known()
          : argument;
      },
    };
  }

  #viewed({ of, path }: Selector, view: ViewName): Argument {
    const plain = this.read(selectorOf(of, path));
    if (plain.isUnreadable) return plain;
    const cwd = this.#root?.cwd;
    // Named as a param, all the arguments are searched for URLs as well as for addresses.
    const source = path === "*" ? plain.named() : plain;
    const { key, values, isUnreadable } = VIEWS[view](source, typeof cwd === "string" ? cwd : undefined);
    return new Argument(values.length > 0 ? values : null, [key], false, isUnreadable);
  }

  #resolve({ of, path, steps }: Selector): Argument {
    if (of === "result") return this.#ofResult(steps);
    if (this.#parts.arguments === null) return Argument.UNREADABLE;
    if (path === "$resource") return new Argument(this.#parts.resource?.() || null, steps, false);
    this.#root ??= this.#parts.arguments();
    if (of === "literal param" || steps.length === 0) return this.#ofLiteralPath(this.#root, steps);
    return argumentOf(valuesAt(this.#root, steps, (text) => this.#unpack(text)));
  }

  #ofResult(steps: readonly string[]): Argument {
    const { result } = this.#parts;
    if (!result) return Argument.UNREADABLE;
    if (steps.length === 0) return new Argument(result.whole, steps, false);
    const roots = steps.includes("_meta") ? [result.envelope] : result.bodies;
    const found = roots.flatMap((root) => valuesAt(root, steps, null));
    return found.length === 0 && result.isGarbled && !steps.includes("_meta") ? Argument.UNREADABLE : argumentOf(found);
  }

  #ofLiteralPath(root: Json, steps: readonly string[]): Argument {
    let value = root;
    let isInsideText = false;
    for (const step of steps) {
      if (typeof value === "string") {
        value = this.#unpack(value);
        isInsideText = true;
      }
      value = childOf(value, step);
    }
    return new Argument(value, steps, isInsideText);
  }

  #unpack(text: string): Json {
    this.#unpacked ??= new Map();
    if (!this.#unpacked.has(text)) this.#unpacked.set(text, embeddedJson(text) ?? null);
    return this.#unpacked.get(text) ?? null;
  }
}

function argumentOf(found: readonly Found[]): Argument {
  const value = found.length > 0 ? found.map(({ value }) => value) : null;
  const keys = new Set(found.map(({ key }) => key));
  // Under several keys, no one of them may soften how the others' values are read.
  const steps = keys.size === 1 ? [...keys] : ["values"];
  return new Argument(value, steps, found.length > 0 && found.every(({ mayBeMissed }) => mayBeMissed));
}

function childOf(value: Json, step: string): Json {
  if (typeof value !== "object" || value === null) return null;
  if (isJsonList(value)) return /^\d+$/.test(step) ? (value[Number(step)] ?? null) : null;
  return Object.hasOwn(value, step) ? (value[step] ?? null) : null;
}
