/** Reads values of unknown shape. The client has no dependencies, and so no schema library. */

export function fieldOf(value: unknown, ...path: string[]): unknown {
  return path.reduce((at, key) => (typeof at === "object" && at !== null ? Reflect.get(at, key) : undefined), value);
}

export function textOf(value: unknown, ...path: string[]): string | null {
  const field = fieldOf(value, ...path);
  return typeof field === "string" && field !== "" ? field : null;
}

export function listOf(value: unknown, ...path: string[]): unknown[] {
  const field = fieldOf(value, ...path);
  return Array.isArray(field) ? field : [];
}

/** The built-in kind of a value, such as `Map`. Unlike `instanceof`, it holds across realms. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}
