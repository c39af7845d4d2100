import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { ApiError, hasStatus } from "./errors.ts";

export const SIGN_IN_KEY = ["sign-in"];

/** A 401 means that the sign-in has ended, and a 403 may mean that another tab has changed it. */
export function noteFailure(error: unknown): void {
  if (hasStatus(error, 401) || hasStatus(error, 403))
    void queries.invalidateQueries({ queryKey: SIGN_IN_KEY }, { cancelRefetch: false });
}

export function mayPass(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);
}

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: (error, { queryKey }) => queryKey !== SIGN_IN_KEY && noteFailure(error) }),
  mutationCache: new MutationCache({ onError: noteFailure }),
  defaultOptions: {
    // The server may be on this machine, and a vote must fail now and not be sent once the browser is back online.
    queries: { networkMode: "always", retry: (count, error) => count < 1 && mayPass(error), retryDelay: 400 },
    mutations: { networkMode: "always" },
  },
});
