/**
 * Helpers for reading a policy as it was written, before it is known to be valid. The cross-field checks use them, so
 * that their errors are reported together with the schema's. They skip any value of the wrong type or size, which the
 * schema reports.
 */
import { isRecord } from "@headgate/common/json";
import { POLICY_LIMITS as LIMITS } from "../limits.ts";
import { describeValue, didYouMean } from "../wording.ts";
import { describeTypo } from "./name-typos.ts";

export type Path = readonly PropertyKey[];
/** An error or a warning. `keys` has the key at fault, if that is an unknown field of the object at `path`. */
export type RawProblem = { readonly path: Path; readonly message: string; readonly keys?: readonly string[] };

export type Fields = Record<string, unknown>;
export type Problems = Generator<RawProblem>;
/** The names of the policy's apps. It is undefined if `apps` itself is invalid. */
export type AppNames = ReadonlySet<string> | undefined;

export function itemsIn(value: unknown, entriesMax: number = LIMITS.listEntriesMax): readonly unknown[] {
  if (typeof value === "string") return [value];
  return Array.isArray(value) && value.length <= entriesMax ? value : [];
}

/** Lists the sections in a list, each with its path. A single section counts as a list of one. */
export function sectionsIn(value: unknown, path: Path, entriesMax: number): [Fields, Path][] {
  const items = isRecord(value) ? [value] : itemsIn(value, entriesMax);
  return items.flatMap((item, index): [Fields, Path][] => (isRecord(item) ? [[item, [...path, index]]] : []));
}

export function entriesIn(value: unknown, entriesMax: number): [string, unknown][] {
  return isRecord(value) && Object.keys(value).length <= entriesMax ? Object.entries(value) : [];
}

export function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : value != null;
}

export function setsNone(section: unknown, names: readonly string[]): boolean {
  return section == null || (isRecord(section) && !names.some((name) => isSet(section[name])));
}

export function* checkAppNames(section: unknown, path: Path, defined: AppNames): Problems {
  if (!isRecord(section) || defined === undefined) return;
  for (const [index, name] of itemsIn(section.apps).entries()) {
    if (typeof name !== "string" || defined.has(name.trim())) continue;
    yield {
      path: [...path, "apps", index],
      message:
        describeTypo(name.trim(), "name") ??
        `unknown app ${describeValue(name)} (define it under apps)${didYouMean(name, defined)}`,
    };
  }
}

export function* checkScope(entry: Fields, path: Path, defined: AppNames): Problems {
  if (setsNone(entry, ["tools", "apps"])) yield { path, message: "needs tools or apps" };
  yield* checkAppNames(entry, path, defined);
}
