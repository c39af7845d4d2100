/** Loads a session's records, and tells which of them have a finding. */

import { api } from "../api/client.ts";
import type { SessionRecord } from "./entries.ts";

export const SESSION = "/v1/tenant/me/flow-control/sessions/{session_id}";

export async function readRecords(session_id: string, signal?: AbortSignal): Promise<SessionRecord[]> {
  return (await api.GET(SESSION, { params: { path: { session_id } }, signal })).records;
}

/** Whether a record has a finding that can be dismissed. Merged reads have no record of their own, so they do not. */
export function hasFinding({ tags, evidence }: SessionRecord): boolean {
  return tags.length > 0 && evidence !== "merged";
}
