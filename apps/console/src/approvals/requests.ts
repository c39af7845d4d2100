/** The API calls and query hooks for approval requests. */

import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { createContext, useRef } from "react";
import { api, type Schemas } from "../api/client.ts";
import { useLongPoll } from "../api/long-poll.ts";
import { queryClient } from "../api/query-client.ts";

export type Request = Schemas["ApprovalRequest"];
export type Status = Request["status"];

const APPROVALS = "/v1/tenant/me/agentic/approvals";
const PAGE = 50;

/** The error that is keeping requests from being updated, or null if there is none. */
export const WatchContext = createContext<Error | null>(null);

function refreshRequests(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["requests"] });
}

/**
 * Reloads the requests whenever they change. It also reloads after a poll that times out, in case the last reload
 * reached a front that had not yet seen the latest change.
 */
export function useWatchRequests(): Error | null {
  const latest = useRef<number>(undefined);
  return useLongPoll("requests", async (signal) => {
    const after = latest.current;
    latest.current = undefined;
    const answer = await api.GET(`${APPROVALS}/changes`, { params: { query: { after } }, signal });
    await refreshRequests();
    latest.current = answer.latest;
  });
}

export function usePendingCount(): number {
  const query = { status: "pending", limit: 1 } as const;
  const { data = 0 } = useQuery({
    queryKey: ["requests", "pending count"],
    queryFn: async ({ signal }) => (await api.GET(APPROVALS, { params: { query }, signal })).total,
  });
  return data;
}

export function useRequests(status: Status | "") {
  return useInfiniteQuery({
    queryKey: ["requests", "list", status],
    initialPageParam: 0,
    queryFn: ({ pageParam, signal }) =>
      api.GET(APPROVALS, { params: { query: { status, limit: PAGE, before: pageParam || undefined } }, signal }),
    getNextPageParam: ({ next }) => next,
  });
}

export function useRequest(request_id: string) {
  return useQuery({
    queryKey: ["requests", "one", request_id],
    queryFn: ({ signal }) => api.GET(`${APPROVALS}/{request_id}`, { params: { path: { request_id } }, signal }),
  });
}

export type Vote = { readonly verb: "approve" | "deny"; readonly approver: string; readonly reason: string };

/** Sends a vote and returns the updated request. Throws with the reason if the vote does not count. */
export async function castVote(request_id: string, { verb, ...body }: Vote): Promise<Request> {
  const voting = api.POST(`${APPROVALS}/{request_id}/${verb}`, { params: { path: { request_id } }, body });
  const { request, not_counted_because } = await voting.finally(refreshRequests);
  if (not_counted_because !== null) throw new Error(`Your vote does not count. ${not_counted_because}.`);
  return request;
}
