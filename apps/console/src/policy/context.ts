/** The React context that the tabs of the Policy page share. */

import { createContext, use } from "react";
import type { Draft } from "./draft/draft.ts";
import type { JsonSchema } from "./draft/json-schema.ts";
import type { InForce } from "./queries.ts";

type Section = InForce & { readonly schema: JsonSchema; readonly draft: Draft };

export const SectionContext = createContext<Section | null>(null);

/** Returns the saved policy, the tenant, the policy schema and the draft. */
export function useSection(): Section {
  const section = use(SectionContext);
  if (!section) throw new Error("only a tab of the policy's page may ask for the draft");
  return section;
}
