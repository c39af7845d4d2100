/** The query hooks for mandates, runs and receipts. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, type Schemas } from "../api/client.ts";
import { queryClient } from "../api/query-client.ts";

export type Mandate = Schemas["Mandate"];
export type Run = Schemas["Run"];
export type Receipt = Schemas["Receipt"];
export type Permission = Mandate["grantedPermissions"][number];

const REFRESH_MS = 3000;
const LIST_REFRESH_MS = 10_000;
const MANDATES_PER_PAGE = 50;
const RUNS_PER_PAGE = 100;
const RECEIPTS_PER_PAGE = 25;

export function refreshMandates(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["mandates"] });
}

export function useMandates(agentId: string | undefined, before: number | undefined) {
  const query = { agentId, before, limit: MANDATES_PER_PAGE };
  return useQuery({
    queryKey: ["mandates", "list", query],
    queryFn: ({ signal }) => api.GET("/api/mandates", { params: { query }, signal }),
    refetchInterval: LIST_REFRESH_MS,
    placeholderData: keepPreviousData,
  });
}

export function useMandate(id: string) {
  return useQuery({
    queryKey: ["mandates", "one", id],
    queryFn: async ({ signal }) => (await api.GET("/api/mandates/{id}", { params: { path: { id } }, signal })).mandate,
    refetchInterval: ({ state }) => state.data?.status === "ACTIVE" && REFRESH_MS,
  });
}

/**
 * The query options for data that is refreshed while its mandate is active. The status is part of the key, so the data
 * is loaded once more after the mandate ends.
 */
function mandateQuery({ mandateId, status }: Mandate, ...subject: unknown[]) {
  return {
    queryKey: ["mandates", mandateId, status, ...subject],
    refetchInterval: status === "ACTIVE" && REFRESH_MS,
    placeholderData: keepPreviousData,
  } as const;
}

export function useRuns(mandate: Mandate, before: number | undefined) {
  const params = { path: { id: mandate.mandateId }, query: { before, limit: RUNS_PER_PAGE } };
  return useQuery({
    ...mandateQuery(mandate, "runs", before),
    queryFn: ({ signal }) => api.GET("/api/mandates/{id}/runs", { params, signal }),
  });
}

/** Loads one run. Each such request is an event in the log, so it is repeated only when the list shows a change. */
export function useRun(mandate: Mandate, id: string, listedStatus: Run["status"] | undefined) {
  return useQuery({
    ...mandateQuery(mandate, "run", id, listedStatus),
    refetchInterval: false,
    async queryFn({ signal }) {
      const found = await api.GET("/api/runs/{id}", { params: { path: { id } }, signal });
      if (found.run.mandateId !== mandate.mandateId) throw new Error("This run belongs to another mandate.");
      return found;
    },
  });
}

type ReceiptFilter = { readonly runId?: string; readonly decision?: "DENY" };

export function useReceipts(mandate: Mandate, filter: ReceiptFilter, before: number | undefined) {
  const params = { path: { id: mandate.mandateId }, query: { ...filter, before, limit: RECEIPTS_PER_PAGE } };
  return useQuery({
    ...mandateQuery(mandate, "receipts", params.query),
    queryFn: ({ signal }) => api.GET("/api/mandates/{id}/receipts", { params, signal }),
  });
}

export function useReceipt(id: string, receiptId: string) {
  return useQuery({
    queryKey: ["mandates", id, "receipt", receiptId],
    queryFn: ({ signal }) =>
      api.GET("/api/mandates/{id}/receipts/{receiptId}", { params: { path: { id, receiptId } }, signal }),
    refetchInterval: ({ state }) => state.data?.receipt.outcome === "PENDING" && REFRESH_MS,
  });
}
