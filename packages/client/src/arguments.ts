import { kindOf } from "./fields.ts";

export type Params = Readonly<Record<string, unknown>>;

/**
 * `input` is for the tool and `params` for Headgate. They share nothing with each other or with the caller, so what
 * runs is what was checked, however long the call is held, and the tool cannot change what is recorded.
 */
export function snapshot(tool: string, given: unknown): { readonly input: unknown; readonly params: Params } {
  try {
    // A clone would turn an instance of a class into a plain object, and so hide it from the second pass.
    JSON.stringify(given, exactly);
    const input = structuredClone(given);
    const named = kindOf(input) === "Object" ? input : { input };
    return { input, params: JSON.parse(JSON.stringify(named, exactly)) };
  } catch (cause) {
    const why = cause instanceof Error ? cause.message : String(cause);
    throw new TypeError(`The arguments of ${tool} cannot be checked: ${why}`, { cause });
  }
}

/** Refuses whatever JSON would drop or change, since Headgate would not see it. Sorts keys, so like calls are equal. */
function exactly(this: Params, key: string, value: unknown): unknown {
  const original = this[key];
  if (isPlain(original)) return Object.fromEntries(Object.entries(original).sort(([a], [b]) => (a < b ? -1 : 1)));
  if (Array.isArray(original)) return original;
  const isScalar = original == null || typeof original === "string" || typeof original === "boolean";
  if (isScalar || Number.isFinite(original) || (kindOf(original) === "Date" && value !== null)) return value;
  const what = typeof original === "number" ? original : `of type ${original?.constructor?.name ?? kindOf(original)}`;
  throw new TypeError(`${key === "" ? "the input" : `'${key}'`} is ${what}, and only JSON values and dates are taken`);
}

function isPlain(value: unknown): value is Params {
  if (kindOf(value) !== "Object") return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
