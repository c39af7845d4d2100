import type { Json, JsonObject } from "../index.ts";
import { foldName } from "./names.ts";

/** A value in a call's arguments, and the way to it. */
export type Place = { readonly path: readonly string[]; readonly value: Json };

/**
 * Every value that a tool server might read at a param, leniently as they do: keys in any spelling or joined by dots, a
 * list for one value, and one value for a list. A path that ends early at a scalar gives that scalar, as it may be JSON
 * text that holds the rest.
 */
export function* placesAt(
  value: Json,
  steps: readonly string[],
  path: readonly string[] = [],
): Generator<Place & { readonly isAtEnd: boolean }> {
  const [step, ...rest] = steps;
  if (value === null) return;
  if (typeof value !== "object" || (step === undefined && !Array.isArray(value))) {
    yield { path, value, isAtEnd: step === undefined };
    return;
  }
  const isList = Array.isArray(value);
  if (!isList && step === "0" && rest.length > 0) yield* placesAt(value, rest, path);
  const isOpenList = isList && step !== "*" && !/^\d+$/.test(step ?? "");
  for (const [key, inner] of Object.entries(value)) {
    const left = isOpenList ? steps : stepsAfter(key, steps);
    if (left) yield* placesAt(inner, left, [...path, key]);
  }
}

/** What is left of a path beyond this key. Null if the key is off the path. */
function stepsAfter(key: string, steps: readonly string[]): readonly string[] | null {
  const parts = steps[0] === "*" ? [key] : key.split(".", steps.length + 1);
  const isOnPath = parts.every((part, index) => {
    const step = steps[index];
    return step !== undefined && (step === "*" || foldName(part) === foldName(step));
  });
  return isOnPath ? steps.slice(parts.length) : null;
}

export function withValuesAt(args: JsonObject, places: readonly Place[]): JsonObject {
  if (places.length === 0) return args;
  const copy = structuredClone(args);
  for (const { path, value } of places) {
    const parent = path.slice(0, -1).reduce((inner: object, step) => Reflect.get(inner, step), copy);
    Reflect.set(parent, path.at(-1) ?? "", value);
  }
  return copy;
}
