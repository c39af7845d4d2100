/** Copies a call's arguments, so that what runs is exactly what was checked. */

import { kindOf } from "./fields.ts";

export type Params = Readonly<Record<string, unknown>>;

const DEPTH_MAX = 128;

/**
 * Returns two copies: `input` for the tool and `params` for Headgate. They share nothing with each other or with the
 * caller, so the arguments cannot change while the call is held, and the tool cannot change what is recorded.
 */
export function snapshot(tool: string, given: unknown): { readonly input: unknown; readonly params: Params } {
  try {
    // A clone would turn an instance of a class into a plain object, and so hide it from the second pass.
    jsonOf(given, "input", 0);
    const input = structuredClone(given);
    return { input, params: paramsOf(isPlain(input) ? input : { input }, 0) };
  } catch (cause) {
    const why = cause instanceof Error ? cause.message : String(cause);
    throw new TypeError(`The arguments of ${tool} cannot be checked: ${why}`, { cause });
  }
}

/** Copies an object with its keys sorted, so that equal calls have equal JSON. */
function paramsOf(object: Params, depth: number): Params {
  const keys = Object.keys(object).sort();
  return Object.fromEntries(keys.map((key) => [key, jsonOf(object[key], key, depth + 1)]));
}

/** Refuses whatever JSON would drop or change, since Headgate would not see it. */
function jsonOf(value: unknown, key: string, depth: number): unknown {
  if (depth > DEPTH_MAX) throw new TypeError(`'${key}' refers to itself, or lies more than ${DEPTH_MAX} deep`);
  if (isPlain(value)) return paramsOf(value, depth);
  if (Array.isArray(value)) return value.map((item) => jsonOf(item, key, depth + 1));
  if (value == null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (isDate(value)) return value.toISOString();
  const what = typeof value === "number" ? value : `of type ${value.constructor?.name ?? kindOf(value)}`;
  throw new TypeError(`'${key}' is ${what}, and only JSON values and dates are taken`);
}

function isDate(value: unknown): value is Date {
  return kindOf(value) === "Date";
}

function isPlain(value: unknown): value is Params {
  if (kindOf(value) !== "Object") return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
