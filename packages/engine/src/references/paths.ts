import type { Json, JsonObject } from "../policy/index.ts";

/** A value in a call's arguments, and the way to it. */
export type Place = { readonly path: readonly string[]; readonly value: Json };

/**
 * Every value that a tool server might read at a param, leniently as they do: keys in any case, and a list for one
 * value. A path that ends early at a scalar gives that scalar, as it may be JSON text that holds the rest.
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
  const isNamed = (key: string): boolean =>
    step === "*" || key.toUpperCase().toLowerCase() === step?.toUpperCase().toLowerCase();
  const isOpenList = Array.isArray(value) && step !== "*" && !/^\d+$/.test(step ?? "");
  for (const [key, inner] of Object.entries(value)) {
    if (isOpenList || isNamed(key)) yield* placesAt(inner, isOpenList ? steps : rest, [...path, key]);
  }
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
