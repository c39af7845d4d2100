/** Helpers for the secrets, choices and repeated rows in the settings forms. */

import { readText } from "../ui/fields.tsx";

/** What the API returns in place of a secret. */
export const REDACTED = "***";

/** The props of a secret's field. They keep the browser from filling in the key that it saved for signing in. */
export const SECRET = { type: "password", autoComplete: "new-password" } as const;

export function isKeyOf<Option extends string>(options: Record<Option, unknown>, value: string): value is Option {
  return Object.hasOwn(options, value);
}

/** Reads a choice. Returns undefined if the form has no such field, or its value is not one of the options. */
export function readChoice<Option extends string>(form: FormData, name: string, options: Record<Option, unknown>) {
  const value = readText(form, name);
  return isKeyOf(options, value) ? value : undefined;
}

/** Throws if two rows have the same name, because an object would silently keep only the last. */
export function rejectDuplicates(noun: string, names: readonly string[]): void {
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated !== undefined) throw new Error(`The ${noun} '${repeated}' is given twice.`);
}
