/** Locates values by path and replaces them, so that the gateway can swap raw ids for references and back. */

import type { Json, JsonObject } from "./json.ts";
import { walkPath } from "./paths.ts";

/** A value, with the keys and list positions that lead to it. */
export type LocatedValue = { readonly path: readonly string[]; readonly value: Json };

/**
 * Yields every value that a tool server might read at a path, in document order. A list yields each of its items. A
 * scalar that ends the path early is yielded too, without `isAtEnd`, since it may be JSON text that contains the rest.
 */
export function* locateValues(
  root: Json,
  steps: readonly string[],
): Generator<LocatedValue & { readonly isAtEnd: boolean }> {
  for (const match of walkPath(root, steps, { isLenient: true, findsScalars: true }).matches.toReversed()) {
    const path: string[] = [];
    for (let at = match; at.parent; at = at.parent) path.push(String(at.name));
    yield { path: path.reverse(), value: match.value, isAtEnd: match.stepCount === steps.length };
  }
}

/** Returns the arguments with the value at each of these paths replaced. The original is not changed. */
export function withValuesAt(args: JsonObject, places: readonly LocatedValue[]): JsonObject {
  if (places.length === 0) return args;
  const copy = structuredClone(args);
  for (const { path, value } of places) {
    const parent = path.slice(0, -1).reduce((inner: object, step) => Reflect.get(inner, step), copy);
    Reflect.set(parent, path.at(-1) ?? "", value);
  }
  return copy;
}
