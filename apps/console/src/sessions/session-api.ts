/** The API calls that read, clear and correct a session's records. */

import { api, unwrap } from "../api/client.ts";
import type { SessionRecord } from "./entries.ts";

const SESSION = "/v1/tenant/me/flow-control/sessions/{session_id}";

type Dismissal = { record_id: number; tags: string[] | null; repeats: number; reason: string };

export async function readRecords(session_id: string, signal?: AbortSignal): Promise<SessionRecord[]> {
  return (await unwrap(api.GET(SESSION, { params: { path: { session_id } }, signal }))).records;
}

export function clearSession(session_id: string) {
  return unwrap(api.DELETE(SESSION, { params: { path: { session_id } } }));
}

export function dismissFinding(session_id: string, body: Dismissal) {
  return unwrap(api.POST(`${SESSION}/dismiss`, { params: { path: { session_id } }, body }));
}

/** Whether a record has a finding that can be dismissed. Merged reads have no record of their own, so they do not. */
export function hasFinding({ tags, evidence }: SessionRecord): boolean {
  return tags.length > 0 && evidence !== "merged";
}
