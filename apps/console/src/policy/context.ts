/** The React context that the tabs of the Policy page share. */

import { createContext, use } from "react";
import type { Draft } from "./draft/draft.ts";
import type { JsonSchema } from "./draft/json-schema.ts";
import type { ActivePolicy } from "./queries.ts";

type PolicyState = ActivePolicy & { readonly schema: JsonSchema; readonly draft: Draft };

export const PolicyContext = createContext<PolicyState | null>(null);

/** Returns the saved policy, the tenant, the policy schema and the draft. */
export function usePolicyState(): PolicyState {
  const state = use(PolicyContext);
  if (!state) throw new Error("only a tab of the policy's page may ask for the draft");
  return state;
}
