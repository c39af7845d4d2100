/** Helpers for the settings forms: their secrets, choices and repeated rows, and the reload after a change. */

import { queryClient } from "../api/query-client.ts";
import { isKeyOf, readText } from "../ui/fields.tsx";
import { announce } from "../ui/toasts.tsx";

/** What the API returns in place of a secret. */
export const REDACTED = "***";

/** The props of a secret's field. They keep the browser from filling in the key that it saved for signing in. */
export const SECRET = { type: "password", autoComplete: "new-password" } as const;

/** Reads a choice. Returns undefined if the form has no such field, or its value is not one of the options. */
export function readChoice<Option extends string>(form: FormData, name: string, options: Record<Option, unknown>) {
  const value = readText(form, name);
  return isKeyOf(options, value) ? value : undefined;
}

/** Makes an object of named rows. Throws if two names are the same after `normalize`, so that no row is lost. */
export function toRecord<Value>(noun: string, rows: (readonly [string, Value])[], normalize = (name: string) => name) {
  const names = rows.map(([name]) => normalize(name));
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated !== undefined) throw new Error(`The ${noun} '${repeated}' is given twice.`);
  return Object.fromEntries(rows);
}

/** Reloads the settings, and announces the change once the lists show it. */
export async function refreshAndAnnounce(notice: string): Promise<void> {
  await refreshSettings();
  announce(notice);
}

export function refreshSettings(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["settings"] });
}
