/** The React Query client that caches every response, with the console's retry rules. */

import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { ApiError, hasStatus } from "./errors.ts";

export const SIGN_IN_KEY = ["sign-in"];

/**
 * Reloads the sign-in after a 401, which means that it has ended, or a 403, which may mean that another tab changed it.
 */
export function recheckSignIn(error: unknown): void {
  if (hasStatus(error, 401) || hasStatus(error, 403))
    void queryClient.invalidateQueries({ queryKey: SIGN_IN_KEY }, { cancelRefetch: false });
}

/** Whether the same request might succeed if it is retried. */
export function isTransient(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: (error, { queryKey }) => queryKey !== SIGN_IN_KEY && recheckSignIn(error) }),
  mutationCache: new MutationCache({ onError: recheckSignIn }),
  defaultOptions: {
    // Requests are sent even when the browser is offline. The server may be on this machine, and a vote must fail at
    // once instead of being sent later.
    queries: { networkMode: "always", retry: (count, error) => count < 1 && isTransient(error), retryDelay: 400 },
    mutations: { networkMode: "always" },
  },
});
