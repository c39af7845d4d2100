/** The API calls and query hooks for sinks and their dead letters. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, type ResponseBody } from "../../api/client.ts";
import { urls } from "../../shell/urls.ts";

const SINKS = "/v1/tenant/me/sinks";
export const SINK = `${SINKS}/{id}` as const;
export const DEAD_LETTERS = `${SINK}/dead-letters` as const;
export const DEAD_LETTERS_PER_PAGE = 25;
const REFRESH_MS = 3000;

/** Refresh only after the first successful load. Before it, each new attempt would hide the error for a moment. */
const onceLoaded = ({ state }: { readonly state: { readonly data: unknown } }) =>
  state.data !== undefined && REFRESH_MS;

export type Sink = ResponseBody<typeof SINKS>["sinks"][number];
export type DeadLetter = ResponseBody<typeof DEAD_LETTERS>["dead_letters"][number];

export function sinkUrl(id: string): string {
  return `${urls.settings("sinks")}/${encodeURIComponent(id)}`;
}

export async function listSinks(signal?: AbortSignal): Promise<readonly Sink[]> {
  return (await api.GET(SINKS, { signal })).sinks;
}

export function useSinks() {
  return useQuery({
    queryKey: ["settings", "sinks"],
    queryFn: ({ signal }) => listSinks(signal),
    refetchInterval: onceLoaded,
  });
}

export function useDeadLetters(id: string, skip: number) {
  const params = { path: { id }, query: { skip, limit: DEAD_LETTERS_PER_PAGE } };
  return useQuery({
    queryKey: ["settings", "dead letters", id, skip],
    queryFn: ({ signal }) => api.GET(DEAD_LETTERS, { params, signal }),
    refetchInterval: onceLoaded,
    placeholderData: keepPreviousData,
  });
}
