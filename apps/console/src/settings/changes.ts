import { queries } from "../api/queries.ts";
import { announce } from "../ui/toasts.tsx";

/** Says that a change is made, once the lists show it. */
export async function showChange(notice: string): Promise<void> {
  await refreshSettings();
  announce(notice);
}

export function refreshSettings(): Promise<void> {
  return queries.invalidateQueries({ queryKey: ["settings"] });
}
