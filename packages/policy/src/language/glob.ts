/** Parses and matches globs in the syntax of Python's fnmatch, which Shield's policies use. */

interface CharacterClass {
  readonly negated: boolean;
  readonly ranges: readonly (readonly [low: number, high: number])[];
}

const STAR = Symbol("*");
const ANY: CharacterClass = { negated: true, ranges: [] };

/** A string is one literal character. */
type Atom = string | CharacterClass | typeof STAR;

export interface Glob {
  readonly atoms: readonly Atom[];
  /** The literal text between the wildcards. The first run is the prefix and the last the suffix; either may be "". */
  readonly runs: readonly string[];
}

const TOKEN = /\[(?:!.|[^!])[^\]]*\]|./gsu;

function codeOf(character: string): number {
  return character.codePointAt(0) ?? 0;
}

function parseAtom(token: string): Atom {
  if (token === "*") return STAR;
  if (token === "?") return ANY;
  if (token === "[" || !token.startsWith("[")) return token;
  const negated = token.startsWith("[!");
  const members = token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu);
  return { negated, ranges: Array.from(members, ([, low = "", high = low]) => [codeOf(low), codeOf(high)]) };
}

/** Parses a glob, in lower case. There are no escapes, and braces and an unclosed `[` are literal. */
export function parseGlob(source: string): Glob {
  const atoms = (source.toLowerCase().match(TOKEN) ?? []).map(parseAtom);
  const runs = [""];
  for (const atom of atoms) {
    if (typeof atom === "string") runs[runs.length - 1] += atom;
    else runs.push("");
  }
  return { atoms, runs };
}

function admits(atom: string | CharacterClass, character: string): boolean {
  if (typeof atom === "string") return atom === character;
  const code = codeOf(character);
  return atom.ranges.some(([low, high]) => low <= code && code <= high) !== atom.negated;
}

/**
 * Matches a name that is split into characters. Only the last star is retried, so the cost is at most the name's length
 * times the glob's.
 */
export function matchesGlob({ atoms }: Glob, characters: readonly string[]): boolean {
  let atomAt = 0;
  let nameAt = 0;
  let starAt = -1;
  let starEnd = 0;
  for (let character = characters[0]; character !== undefined; character = characters[nameAt]) {
    const atom = atoms[atomAt];
    if (atom === STAR) {
      starAt = atomAt++;
      starEnd = nameAt;
    } else if (atom !== undefined && admits(atom, character)) {
      atomAt++;
      nameAt++;
    } else if (starAt >= 0) {
      atomAt = starAt + 1;
      nameAt = ++starEnd;
    } else {
      return false;
    }
  }
  while (atoms[atomAt] === STAR) atomAt++;
  return atomAt === atoms.length;
}
