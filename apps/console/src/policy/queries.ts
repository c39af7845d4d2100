/** The API calls and query hooks that load and save the policy. */

import { useQuery } from "@tanstack/react-query";
import { type Answer, api, ask, SERVER_URL } from "../api/client.ts";
import { mayPass, queries } from "../api/queries.ts";
import type { JsonSchema } from "./draft/json-schema.ts";

export const FLOW = "/v1/tenant/me/flow-control";

/** A policy as the server returns it, with its defaults filled in. */
export type Policy = Readonly<Record<string, unknown>>;
export type Saved = Answer<`${typeof FLOW}/policy`>;
export type Tenant = Answer<"/v1/tenant/me">;
export type InForce = { readonly saved: Saved; readonly tenant: Tenant };

const STORED = "stored-policy";
const RETRY_MS = 3000;

/** A `refetchInterval` for data that is loaded only once. It retries until the server is back. */
export function whileDown({ state }: { readonly state: { readonly error: Error | null } }): number | false {
  return mayPass(state.error) && RETRY_MS;
}

/** The query key for data that must be reloaded when the policy changes. */
export function storedKey(...parts: readonly (string | number)[]) {
  return [STORED, ...parts];
}

/**
 * Waits for a change, and then reloads the policy. It reloads after a failure too, because the change may have
 * conflicted with someone else's, or taken effect after all.
 */
export function changing<Result>(change: Promise<Result>): Promise<Result> {
  return change.finally(() => {
    // This is not awaited, because a shadow's report can be slow to load.
    void queries.invalidateQueries({ queryKey: [STORED] });
    return queries.refetchQueries({ queryKey: storedKey("in-force") }, { cancelRefetch: false });
  });
}

export async function fetchInForce({ signal }: { readonly signal: AbortSignal }): Promise<InForce> {
  const [saved, tenant] = await Promise.all([
    ask(api.GET(`${FLOW}/policy`, { signal })),
    ask(api.GET("/v1/tenant/me", { signal })),
  ]);
  return { saved, tenant };
}

export function useInForce() {
  return useQuery({ queryKey: storedKey("in-force"), queryFn: fetchInForce, refetchInterval: whileDown });
}

type OpenApi = { readonly components: { readonly schemas: { readonly Policy: JsonSchema } } };

async function fetchOpenApi(signal: AbortSignal): Promise<{ data?: OpenApi; response: Response }> {
  const response = await fetch(`${SERVER_URL}/openapi.json`, { signal });
  return { response, data: response.ok ? await response.json() : undefined };
}

export function useLanguage() {
  return useQuery({
    queryKey: ["policy-language"],
    staleTime: Number.POSITIVE_INFINITY,
    refetchInterval: whileDown,
    async queryFn({ signal }) {
      const [document, template] = await Promise.all([
        ask(fetchOpenApi(signal)),
        ask(api.GET(`${FLOW}/template`, { signal })),
      ]);
      return { schema: document.components.schemas.Policy, starter: template.policy };
    },
  });
}
