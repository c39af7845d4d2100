import { Argument } from "./argument.ts";
import { embeddedJson, type Json, type JsonObject, repeatsKey } from "./json.ts";
import { type Found, type Unpacked, valuesAt } from "./paths.ts";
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

const CWD = selectorOf("param", "cwd");

/** The most commands, times working folders, that one view reads. With more, the argument is unreadable. */
const READINGS_MAX = 8;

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
  #unpacked: Map<string, Unpacked> | undefined;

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
        const isInDoubt = argument.isUnreadable && argument !== Argument.UNREADABLE && isShellView(selector.view);
        return isInDoubt ? argument.known() : argument;
      },
    };
  }

  #viewed({ of, path }: Selector, view: ViewName): Argument {
    const selector = selectorOf(of, path);
    const plain = this.read(selector);
    if (plain.isUnreadable) return Argument.UNREADABLE;
    // Named as a param, all the arguments are searched for URLs as well as for addresses.
    const whole = path === "*" ? plain.named() : plain;
    const folders = view === "paths" || isShellView(view) ? this.#workingFolders() : [undefined];
    const sources = isShellView(view) ? this.#commandsAt(selector, whole) : [whole];
    if (sources.length * folders.length > READINGS_MAX) return Argument.UNREADABLE;
    // A shell view remembers what it made of an argument, so each folder needs a copy.
    const viewed = sources.flatMap((source) =>
      folders.map((cwd) => VIEWS[view](folders.length > 1 ? source.known() : source, cwd)),
    );
    const values = viewed.flatMap((each) => each.values);
    const isUnreadable = viewed.some((each) => each.isUnreadable);
    return new Argument(values.length > 0 ? values : null, [viewed[0]?.key ?? ""], plain.mayBeMissed, isUnreadable);
  }

  /** Each value of the call's `cwd` argument, and undefined if a server may find none. */
  #workingFolders(): readonly (string | undefined)[] {
    const cwd = this.read(CWD);
    const folders = cwd.leaves.filter((leaf) => typeof leaf === "string");
    return folders.length === 0 || cwd.mayBeMissing ? [undefined, ...folders] : folders;
  }

  /** Commands under several spellings of one name are read one by one, so that a harmless one hides no other. */
  #commandsAt(selector: Selector, whole: Argument): readonly Argument[] {
    if (selector.of === "result" || whole.leaves.length < 2 || !this.#root) return [whole];
    const { found } = valuesAt(this.#root, selector.steps, { unpack: (text) => this.#unpack(text) });
    return found.length < 2 ? [whole] : found.map(({ key, value }) => new Argument(value, [key], false));
  }

  #resolve({ of, path, steps }: Selector): Argument {
    if (of === "result") return this.#ofResult(steps);
    if (this.#parts.arguments === null) return Argument.UNREADABLE;
    if (path === "$resource") return new Argument(this.#parts.resource?.() || null, steps, false);
    this.#root ??= this.#parts.arguments();
    if (steps.length === 0) return new Argument(this.#root, steps, false);
    const options = { unpack: (text: string) => this.#unpack(text), isLiteral: of === "literal param" };
    const { found, hasHiddenValues } = valuesAt(this.#root, steps, options);
    return argumentOf(found, hasHiddenValues);
  }

  #ofResult(steps: readonly string[]): Argument {
    const { result } = this.#parts;
    if (!result) return Argument.UNREADABLE;
    if (steps.length === 0) return new Argument(result.whole, steps, false);
    const roots = steps.includes("_meta") ? [result.envelope] : result.bodies;
    const found = roots.flatMap((root) => valuesAt(root, steps).found);
    return found.length === 0 && result.isGarbled && !steps.includes("_meta") ? Argument.UNREADABLE : argumentOf(found);
  }

  #unpack(text: string): Unpacked {
    this.#unpacked ??= new Map();
    let unpacked = this.#unpacked.get(text);
    if (!unpacked) {
      const json = embeddedJson(text) ?? null;
      unpacked = { json, hasHiddenValues: json !== null && repeatsKey(text, json) };
      this.#unpacked.set(text, unpacked);
    }
    return unpacked;
  }
}

function isShellView(view: ViewName | undefined): boolean {
  return view?.startsWith("shell_") === true;
}

function argumentOf(found: readonly Found[], isUnreadable = false): Argument {
  const value = found.length > 0 ? found.map(({ value }) => value) : null;
  const keys = new Set(found.map(({ key }) => key));
  // Under several keys, no one of them may soften how the others' values are read.
  const steps = keys.size === 1 ? [...keys] : ["values"];
  return new Argument(value, steps, found.length > 0 && found.every(({ mayBeMissed }) => mayBeMissed), isUnreadable);
}
