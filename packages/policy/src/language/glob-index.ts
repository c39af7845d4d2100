/** An index of globs, which matches a tool's name against many of them without trying each one. */

import { type Glob, matchesGlob, parseGlob } from "./glob.ts";
import { append } from "./multimap.ts";
import { parseToolName, type ToolName } from "./tool-name.ts";

interface Entry<Owner> {
  readonly glob: Glob;
  readonly owners: Owner[];
}

/** Globs, grouped by a piece of literal text that every name they match must contain. */
class GlobTable<Owner> {
  readonly entries = new Map<string, Entry<Owner>[]>();
  readonly keyLengths = new Set<number>();

  add(key: string, entry: Entry<Owner>): void {
    append(this.entries, key, entry);
    this.keyLengths.add(key.length);
  }
}

/** An inner key is looked up at every position of a name, once for each length in use. */
const INNER_KEY_CHARS_MAX = 12;

/** Finds the owners of the globs that match a name, trying only the globs that share literal text with it. */
export class GlobIndex<Owner> {
  readonly #exact = new Map<string, Owner[]>();
  /** The globs without wildcards again, with underscores in place of hyphens. */
  readonly #plain = new Map<string, Owner[]>();
  readonly #byPrefix = new GlobTable<Owner>();
  readonly #bySuffix = new GlobTable<Owner>();
  readonly #byInner = new GlobTable<Owner>();

  constructor(owners: Iterable<Owner>, globsOf: (owner: Owner) => readonly string[]) {
    const ownersByGlob = new Map<string, Owner[]>();
    for (const owner of owners) {
      for (const source of globsOf(owner)) append(ownersByGlob, source.toLowerCase(), owner);
    }
    for (const [source, sharers] of ownersByGlob) {
      if (/[*?[]/.test(source)) this.#add({ glob: parseGlob(source), owners: sharers });
      else {
        this.#exact.set(source, sharers);
        for (const owner of sharers) append(this.#plain, source.replaceAll("-", "_"), owner);
      }
    }
  }

  match({ spellings, plainNames = [] }: ToolName): Set<Owner> {
    const found = new Set<Owner>();
    for (const name of plainNames)
      for (const owner of this.#plain.get(name.replaceAll("-", "_")) ?? []) found.add(owner);
    for (const name of spellings) {
      for (const owner of this.#exact.get(name) ?? []) found.add(owner);
      let characters: string[] | undefined;
      for (const entries of this.#candidates(name)) {
        characters ??= [...name];
        for (const { glob, owners } of entries) {
          if (matchesGlob(glob, characters)) for (const owner of owners) found.add(owner);
        }
      }
    }
    return found;
  }

  #add(entry: Entry<Owner>): void {
    const { runs } = entry.glob;
    const longest = runs.reduce((best, run) => (run.length > best.length ? run : best));
    if (longest === runs[0]) this.#byPrefix.add(longest, entry);
    else if (longest === runs.at(-1)) this.#bySuffix.add(longest, entry);
    else this.#byInner.add(longest.slice(-INNER_KEY_CHARS_MAX), entry);
  }

  #candidates(name: string): Set<Entry<Owner>[]> {
    const candidates = new Set<Entry<Owner>[]>();
    const look = (table: GlobTable<Owner>, start: number, length: number) => {
      const entries = length <= name.length && table.entries.get(name.slice(start, start + length));
      if (entries) candidates.add(entries);
    };
    for (const length of this.#byPrefix.keyLengths) look(this.#byPrefix, 0, length);
    for (const length of this.#bySuffix.keyLengths) look(this.#bySuffix, name.length - length, length);
    for (const length of this.#byInner.keyLengths) {
      for (let start = 0; start + length <= name.length; start++) look(this.#byInner, start, length);
    }
    return candidates;
  }
}

export function matchesAny(globs: readonly string[], name: ToolName): boolean {
  return new GlobIndex([globs], (sources) => sources).match(name).size > 0;
}

/** Builds a case-insensitive test of tool names against globs. It also matches the bare name in `mcp__server__tool`. */
export function compileGlobs(globs: readonly string[]): (tool: string) => boolean {
  const index = new GlobIndex([globs], (sources) => sources);
  return (tool) => index.match(parseToolName(tool)).size > 0;
}
