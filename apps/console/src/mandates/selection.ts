import { useSearchParams } from "react-router";
import { amended } from "../ui/address.ts";

type Part = "run" | "receipt" | "only";

/** What is picked out on a mandate's page. It is in the URL, so that it can be linked to. */
export function useSelection() {
  const [params] = useSearchParams();
  return {
    runId: params.get("run") || undefined,
    receiptId: params.get("receipt") || undefined,
    isDeniedOnly: params.get("only") === "denied",
    /** The same place with one part changed, or with null dropped. */
    placeWith: (part: Part, value: string | null) => ({ search: `?${amended(params, { [part]: value })}` }),
  };
}
