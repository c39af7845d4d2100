/** The API calls that search, follow and export the audit. */

import { api, SERVER_URL } from "../api/client.ts";
import type { paths } from "../api/openapi.d.ts";
import type { AuditEvent, AuditReader } from "./audit-reader.ts";

export const AUDIT = "/v1/tenant/me/audit";

type FollowQuery = NonNullable<paths[`${typeof AUDIT}/follow`]["get"]["parameters"]["query"]>;
export type AuditQuery = Omit<FollowQuery, "limit" | "after" | "timeout"> & { until?: FollowQuery["since"] };

export function createAuditReader(query: AuditQuery): AuditReader {
  const { until: _, ...endless } = query;
  return {
    search: (page, signal) => api.GET(AUDIT, { params: { query: { ...query, ...page } }, signal }),
    follow: (page, signal) => api.GET(`${AUDIT}/follow`, { params: { query: { ...endless, ...page } }, signal }),
  };
}

/** Finds one event. No route takes an event's id, so this searches the events around its millisecond. */
export async function findEvent(id: string, at: number, signal: AbortSignal): Promise<AuditEvent | null> {
  const reader = createAuditReader({ since: at - 0.001, until: at + 0.002 });
  for (let before: string | undefined; ; ) {
    const { events, next } = await reader.search({ limit: 1000, before }, signal);
    const event = events.find((each) => each.id === id);
    if (event || next === null) return event ?? null;
    before = next;
  }
}

export function exportUrl(query: AuditQuery, format: string): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return `${SERVER_URL}${AUDIT}/export?${new URLSearchParams([...given, ["format", format]])}`;
}
