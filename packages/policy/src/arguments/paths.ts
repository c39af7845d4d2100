import { isJsonList, type Json, type JsonObject, LAYERS_MAX, mayHoldJson } from "./json.ts";
import { foldName } from "./names.ts";

export type Found = {
  /** The nearest key above the value, as the path spells it. */
  readonly key: string;
  readonly value: Json;
  /** Not every server would find it there. */
  readonly mayBeMissed: boolean;
  /** How many strings of JSON it lies within. */
  readonly layers: number;
};

/** The JSON that a string holds, or null. It may hide values by repeating a key. */
export type Unpacked = { readonly json: Json; readonly hasHiddenValues: boolean };

export type PathOptions = {
  /** Makes the reading lenient: keys match in any spelling, and the path leads through JSON in a string. */
  readonly unpack?: (text: string) => Unpacked;
  /** The path has no wildcards, and leads into a list only by a position. */
  readonly isLiteral?: boolean;
};

/** With `hasHiddenValues`, a server may find values at the path that are not among these. */
export type Search = { readonly found: readonly Found[]; readonly hasHiddenValues: boolean };

/** The values at a condition's path. */
export function valuesAt(root: Json, steps: readonly string[], options: PathOptions = {}): Search {
  const start: Search = { found: [{ key: "", value: root, mayBeMissed: false, layers: 0 }], hasHiddenValues: false };
  const { found, hasHiddenValues } = steps.reduce((search, step) => stepFrom(search, step, options), start);
  return { found: found.filter(({ value }) => value !== null), hasHiddenValues };
}

function stepFrom(search: Search, step: string, { unpack, isLiteral = false }: PathOptions): Search {
  const pending = [...search.found];
  const found: Found[] = [];
  let { hasHiddenValues } = search;
  // After `**`, a list and each of its items lead to the same members.
  const visited = new Set<Json>();
  const [isAnyItem, isAnyDepth] = [!isLiteral && step === "*", !isLiteral && step === "**"];
  const isPosition = /^\d+$/.test(step);
  const foldedStep = unpack && foldName(step);
  const leadsOn = (value: Json) =>
    typeof value === "object" || (unpack !== undefined && typeof value === "string" && mayHoldJson(value));
  for (let each = pending.pop(); each; each = pending.pop()) {
    const { key, value, mayBeMissed, layers } = each;
    if (typeof value === "object" && (visited.has(value) || !visited.add(value))) continue;
    if (isAnyDepth) found.push(each);
    if (unpack && typeof value === "string" && leadsOn(value)) {
      const inner = unpack(value);
      hasHiddenValues ||= inner.hasHiddenValues || (inner.json !== null && layers === LAYERS_MAX);
      if (layers < LAYERS_MAX) pending.push({ key, value: inner.json, mayBeMissed: true, layers: layers + 1 });
    }
    if (typeof value !== "object" || value === null) continue;
    if (isJsonList(value)) {
      if (isPosition) found.push({ key, value: value[Number(step)] ?? null, mayBeMissed, layers });
      else if (!isLiteral) {
        for (const item of value) {
          if (isAnyItem) found.push({ key, value: item, mayBeMissed, layers });
          else if (leadsOn(item)) pending.push({ key, value: item, mayBeMissed, layers });
        }
      }
    } else if (isAnyItem || isAnyDepth) {
      for (const name of Object.keys(value)) {
        (isAnyDepth ? pending : found).push({ key: name, value: value[name] ?? null, mayBeMissed, layers });
      }
    } else {
      const names = spellingsIn(value, step, foldedStep);
      // Given two spellings, a server may take either one, even if that one is null or empty.
      const isSure = names.length === 1 && names[0] === step;
      for (const name of names) {
        found.push({ key: step, value: value[name] ?? null, mayBeMissed: mayBeMissed || !isSure, layers });
      }
    }
  }
  return { found, hasHiddenValues };
}

function spellingsIn(object: JsonObject, step: string, foldedStep: string | undefined): string[] {
  if (foldedStep === undefined) return Object.hasOwn(object, step) ? [step] : [];
  return Object.keys(object).filter((name) => name === step || foldName(name) === foldedStep);
}
