/** Reloads the settings after a change. */

import { queries } from "../api/queries.ts";
import { announce } from "../ui/toasts.tsx";

/** Reloads the settings, and announces the change once the lists show it. */
export async function showChange(notice: string): Promise<void> {
  await refreshSettings();
  announce(notice);
}

export function refreshSettings(): Promise<void> {
  return queries.invalidateQueries({ queryKey: ["settings"] });
}
