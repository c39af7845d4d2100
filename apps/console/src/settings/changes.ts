/** Reloads the settings after a change. */

import { queryClient } from "../api/query-client.ts";
import { announce } from "../ui/toasts.tsx";

/** Reloads the settings, and announces the change once the lists show it. */
export async function refreshAndAnnounce(notice: string): Promise<void> {
  await refreshSettings();
  announce(notice);
}

export function refreshSettings(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["settings"] });
}
