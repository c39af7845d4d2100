/** What the tabs of the Policy page share: their URLs and a React context. */

import { createContext, use } from "react";
import { urls } from "../shell/urls.ts";
import type { Draft } from "./draft/draft.ts";
import type { JsonSchema } from "./draft/json-schema.ts";
import type { ActivePolicy } from "./queries.ts";

export const tabs = {
  editor: urls.policy,
  try: `${urls.policy}/try`,
  replay: `${urls.policy}/replay`,
  shadow: `${urls.policy}/shadow`,
  versions: `${urls.policy}/versions`,
  enforcement: `${urls.policy}/enforcement`,
} as const;

type PolicyState = ActivePolicy & { readonly schema: JsonSchema; readonly draft: Draft };

export const PolicyContext = createContext<PolicyState | null>(null);

/** Returns the saved policy, the tenant, the policy schema and the draft. */
export function usePolicyState(): PolicyState {
  const state = use(PolicyContext);
  if (!state) throw new Error("only a tab of the policy's page may ask for the draft");
  return state;
}
