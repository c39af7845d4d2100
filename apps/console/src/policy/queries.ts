/** The API calls and query hooks that load and save the policy. */

import { useQuery } from "@tanstack/react-query";
import { api, type ResponseBody, SERVER_URL, unwrap } from "../api/client.ts";
import { isTransient, queryClient } from "../api/query-client.ts";
import { announce } from "../ui/toasts.tsx";
import type { JsonSchema } from "./draft/json-schema.ts";

export const FLOW = "/v1/tenant/me/flow-control";

/** A policy as the server returns it, with its defaults filled in. */
export type Policy = Readonly<Record<string, unknown>>;
export type SavedPolicy = ResponseBody<`${typeof FLOW}/policy`>;
export type Tenant = ResponseBody<"/v1/tenant/me">;
export type ActivePolicy = { readonly saved: SavedPolicy; readonly tenant: Tenant };

const STORED = "stored-policy";
const RETRY_MS = 3000;

/** A `refetchInterval` for data that is loaded only once. It retries until the server is back. */
export function retryWhileDown({ state }: { readonly state: { readonly error: Error | null } }): number | false {
  return isTransient(state.error) && RETRY_MS;
}

/** The query key for data that must be reloaded when the policy changes. */
export function storedKey(...parts: readonly (string | number)[]) {
  return [STORED, ...parts];
}

/**
 * Waits for a change, and then reloads the policy. It reloads after a failure too, because the change may have
 * conflicted with someone else's, or taken effect after all.
 */
export function withReload<Result>(change: Promise<Result>): Promise<Result> {
  return change.finally(() => {
    // This is not awaited, because a shadow's report can be slow to load.
    void queryClient.invalidateQueries({ queryKey: [STORED] });
    return queryClient.refetchQueries({ queryKey: storedKey("in-force") }, { cancelRefetch: false });
  });
}

export async function fetchActivePolicy({ signal }: { readonly signal: AbortSignal }): Promise<ActivePolicy> {
  const [saved, tenant] = await Promise.all([
    api.GET(`${FLOW}/policy`, { signal }),
    api.GET("/v1/tenant/me", { signal }),
  ]);
  return { saved, tenant };
}

export function useActivePolicy() {
  return useQuery({ queryKey: storedKey("in-force"), queryFn: fetchActivePolicy, refetchInterval: retryWhileDown });
}

type OpenApi = { readonly components: { readonly schemas: { readonly Policy: JsonSchema } } };

async function fetchOpenApi(signal: AbortSignal): Promise<{ data?: OpenApi; response: Response }> {
  const response = await fetch(`${SERVER_URL}/openapi.json`, { signal });
  return { response, data: response.ok ? await response.json() : undefined };
}

export function usePolicySchema() {
  return useQuery({
    queryKey: ["policy-language"],
    staleTime: Number.POSITIVE_INFINITY,
    refetchInterval: retryWhileDown,
    async queryFn({ signal }) {
      const [document, template] = await Promise.all([
        unwrap(fetchOpenApi(signal)),
        api.GET(`${FLOW}/template`, { signal }),
      ]);
      return { schema: document.components.schemas.Policy, starter: template.policy };
    },
  });
}

export function announceSaved({ version, note }: { readonly version: number; readonly note: string }): void {
  announce(`Version ${version}. ${note}`);
}

export async function savePolicy(policy: Policy, if_version: number): Promise<void> {
  announceSaved(await api.PUT(`${FLOW}/policy`, { params: { query: { if_version } }, body: policy }));
}
