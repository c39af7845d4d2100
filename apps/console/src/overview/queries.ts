/** The overview's query hooks, and the links and descriptions that are made from its summary. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, type Schemas } from "../api/client.ts";
import { queryClient } from "../api/query-client.ts";
import { STRICTNESS } from "../decisions/event-text.ts";
import type { Filter } from "../decisions/filter.ts";
import { fetchActivePolicy } from "../policy/queries.ts";
import { urls } from "../shell/urls.ts";
import { ACTIONS, type Action } from "../ui/badge.tsx";
import { formatNumber } from "../ui/text.tsx";
import { type Range, startOf } from "./ranges.ts";

const REFRESH_MS = 10_000;
/** A new tenant is waiting for its first call, so its summary is refreshed more often. */
const FIRST_CALL_REFRESH_MS = 3000;
const ROWS = 8;

export type Summary = Schemas["AuditSummary"] & { readonly range: Range };
export type Counts = Summary["totals"];
export type Status = Schemas["Status"];

/** Nothing is cached for a later visit, where an old response could make the tenant look as if it were still new. */
const live = { refetchInterval: REFRESH_MS, gcTime: 0 };

export function refreshOverview(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["overview"] });
}

export function useSummary(range: Range) {
  return useQuery({
    ...live,
    queryKey: ["overview", "summary", range.id],
    async queryFn({ signal }): Promise<Summary> {
      const query = { since: startOf(range, new Date()), bucket_seconds: range.bucketMinutes * 60, limit: ROWS };
      return { ...(await api.GET("/v1/tenant/me/audit/summary", { params: { query }, signal })), range };
    },
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.last_call_at === null ? FIRST_CALL_REFRESH_MS : REFRESH_MS),
  });
}

export function useStatus() {
  return useQuery({
    ...live,
    queryKey: ["overview", "status"],
    queryFn: ({ signal }) => api.GET("/v1/tenant/me/status", { signal }),
  });
}

export function useEnforcement() {
  return useQuery({ ...live, queryKey: ["overview", "enforcement"], queryFn: fetchActivePolicy });
}

function iso(atSeconds: number): string {
  return new Date(atSeconds * 1000).toISOString();
}

/** The URL of the feed of the calls behind a figure. It has no end time, so the feed stays live. */
export function callsUrl({ since }: Summary, filter: Filter = {}): string {
  return urls.decisions({ kind: "call", ...filter, since: iso(since) });
}

export function bucketCallsUrl({ bucket_seconds }: Summary, at: number): string {
  return urls.decisions({ kind: "call", since: iso(at), until: iso(at + bucket_seconds) });
}

export function describeCounts(counts: Counts, series: readonly Action[] = STRICTNESS): string {
  const found = series.filter((action) => counts[action] > 0);
  return (
    found.map((action) => `${formatNumber(counts[action])} ${ACTIONS[action].label.toLowerCase()}`).join(", ") || "none"
  );
}
