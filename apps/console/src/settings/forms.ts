import { textIn } from "../ui/fields.tsx";

/** What the API shows in the place of a secret. */
export const HIDDEN = "***";

/** A browser would otherwise fill in the key that it keeps for signing in. */
export const SECRET = { type: "password", autoComplete: "new-password" } as const;

export function isAmong<Option extends string>(options: Record<Option, unknown>, value: string): value is Option {
  return Object.hasOwn(options, value);
}

/** Undefined if the form has no such field, or none of these is chosen. */
export function choiceIn<Option extends string>(form: FormData, name: string, options: Record<Option, unknown>) {
  const value = textIn(form, name);
  return isAmong(options, value) ? value : undefined;
}

/** Of two rows with one name, an object would keep only the last. */
export function refuseRepeats(noun: string, names: readonly string[]): void {
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated !== undefined) throw new Error(`The ${noun} '${repeated}' is given twice.`);
}
