/** Gives conditions the values of one call: its arguments, its resource and, once it has run, its output. */

import { Argument, type ArgumentFlags } from "./argument.ts";
import type { ExtractorName } from "./extractor-names.ts";
import { EXTRACTORS } from "./extractors.ts";
import { embeddedJson, type Json, type JsonObject, repeatsKey } from "./json.ts";
import { type Match, type Unpacked, walkPath } from "./paths.ts";

/** A parsed `param` or `result`, with the extractor that its `as` names. */
export type ValuePath = {
  /** Paths that find the same values have the same id. */
  readonly id: string;
  readonly of: "param" | "result";
  readonly path: string;
  /** The keys between the dots. There are none for `*`. */
  readonly steps: readonly string[];
  readonly extractor: ExtractorName | undefined;
};

/** Parses the text of a `param` or a `result`. */
export function parseValuePath(of: ValuePath["of"], path: string, extractor?: ExtractorName): ValuePath {
  return {
    id: `${of} ${extractor ?? "values"} ${path}`,
    of,
    path,
    steps: path === "*" ? [] : path.split("."),
    extractor,
  };
}

const CWD = parseValuePath("param", "cwd");

/** The most combinations of a command and a working folder that are read. With more, the argument is unreadable. */
const READINGS_MAX = 8;

/**
 * A tool's output, parsed. `envelope` is the part that only its server can write, and `bodies` is all its structured
 * data.
 */
export type ParsedOutput = {
  readonly envelope: Json;
  readonly whole: Json;
  readonly bodies: readonly Json[];
  /** True if some text in it starts like structured data, but could not be parsed. */
  readonly isGarbled: boolean;
};

/** The parts of a call. A part that is null is unreadable. */
type Parts = {
  readonly arguments: (() => JsonObject) | null;
  readonly resource?: () => string | undefined;
  readonly result?: ParsedOutput | null;
};

/** What a condition is tested on. */
export type ValueReader = Pick<CallReader, "read">;

/** Reads the values of one call by path. Each path is read once, however many conditions test it. */
export class CallReader {
  readonly #parts: Parts;
  #read: Map<string, Argument> | undefined;
  #root: JsonObject | undefined;
  #unpacked: Map<string, Unpacked> | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  read(valuePath: ValuePath): Argument {
    this.#read ??= new Map();
    let argument = this.#read.get(valuePath.id);
    if (argument === undefined) {
      argument = valuePath.extractor ? this.#extract(valuePath, valuePath.extractor) : this.#resolve(valuePath);
      this.#read.set(valuePath.id, argument);
    }
    return argument;
  }

  /**
   * A reader of the same call, in which a shell command that was not fully understood does only what it is known to do.
   */
  withoutShellUncertainty(): ValueReader {
    return {
      read: (valuePath) => {
        const argument = this.read(valuePath);
        const isUncertain =
          argument.isUnreadable && argument !== Argument.UNREADABLE && isShellExtractor(valuePath.extractor);
        return isUncertain ? argument.known() : argument;
      },
    };
  }

  #extract({ of, path }: ValuePath, extractor: ExtractorName): Argument {
    const valuePath = parseValuePath(of, path);
    const plain = this.read(valuePath);
    if (plain.isUnreadable) return Argument.UNREADABLE;
    // With an extractor, `*` is searched for URLs as well as for addresses.
    const whole = path === "*" ? plain.named() : plain;
    const folders = extractor === "paths" || isShellExtractor(extractor) ? this.#workingFolders() : [undefined];
    const sources = isShellExtractor(extractor) ? this.#commandsAt(valuePath, whole) : [whole];
    if (sources.length * folders.length > READINGS_MAX) return Argument.UNREADABLE;
    // A shell extractor caches its result for each argument, so each folder needs its own copy.
    const extracted = sources.flatMap((source) =>
      folders.map((cwd) => EXTRACTORS[extractor](folders.length > 1 ? source.known() : source, cwd)),
    );
    const values = extracted.flatMap((each) => each.values);
    const isUnreadable = extracted.some((each) => each.isUnreadable);
    return new Argument(values.length > 0 ? values : null, [extracted[0]?.key ?? ""], {
      mayBeMissed: plain.mayBeMissed,
      isUnreadable,
    });
  }

  /** Each value of the call's `cwd` argument, and also undefined if a server may find none. */
  #workingFolders(): readonly (string | undefined)[] {
    const cwd = this.read(CWD);
    const folders = cwd.leaves.filter((leaf) => typeof leaf === "string");
    return folders.length === 0 || cwd.mayBeMissing ? [undefined, ...folders] : folders;
  }

  /** Separates the commands under several spellings of one name, so that a harmless one cannot hide another. */
  #commandsAt(valuePath: ValuePath, whole: Argument): readonly Argument[] {
    if (valuePath.of === "result" || whole.leaves.length < 2 || !this.#root) return [whole];
    const { matches } = this.#walk(this.#root, valuePath.steps);
    return matches.length < 2 ? [whole] : matches.map(({ key, value }) => new Argument(value, [key]));
  }

  #resolve({ of, path, steps }: ValuePath): Argument {
    if (of === "result") return this.#ofResult(steps);
    if (this.#parts.arguments === null) return Argument.UNREADABLE;
    if (path === "$resource") return new Argument(this.#parts.resource?.() || null, steps);
    this.#root ??= this.#parts.arguments();
    if (steps.length === 0) return new Argument(this.#root, steps);
    const { matches, hasHiddenValues } = this.#walk(this.#root, steps);
    return argumentOf(matches, {
      isUnreadable: hasHiddenValues,
      isOnlyInLists: matches.every((each) => each.isInUnnamedList),
    });
  }

  #walk(root: Json, steps: readonly string[]) {
    return walkPath(root, steps, { isLenient: true, unpack: (text) => this.#unpack(text) });
  }

  #ofResult(steps: readonly string[]): Argument {
    const { result } = this.#parts;
    if (!result) return Argument.UNREADABLE;
    if (steps.length === 0) return new Argument(result.whole, steps);
    const roots = steps.includes("_meta") ? [result.envelope] : result.bodies;
    const found = roots.flatMap((root) => walkPath(root, steps).matches);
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

function isShellExtractor(extractor: ExtractorName | undefined): boolean {
  return extractor?.startsWith("shell_") === true;
}

function argumentOf(found: readonly Match[], flags: ArgumentFlags = {}): Argument {
  const value = found.length > 0 ? found.map(({ value }) => value) : null;
  const keys = new Set(found.map(({ key }) => key));
  // With several keys a neutral one is used, so that a key such as `body` cannot relax how the others are read.
  const steps = keys.size === 1 ? [...keys] : ["values"];
  return new Argument(value, steps, {
    mayBeMissed: found.length > 0 && found.every(({ mayBeMissed }) => mayBeMissed),
    ...flags,
  });
}
