/** The selection on a mandate's page. It is kept in the URL, so that it can be linked to. */

import { useSearchParams } from "react-router";
import { withParams } from "../ui/search-params.ts";

type Part = "run" | "receipt" | "only";

/** Reads the selected run, the selected receipt and the receipt filter from the URL. */
export function useSelection() {
  const [params] = useSearchParams();
  return {
    runId: params.get("run") || undefined,
    receiptId: params.get("receipt") || undefined,
    isDeniedOnly: params.get("only") === "denied",
    /** The current URL with one parameter changed, or removed if the value is null. */
    urlWith: (part: Part, value: string | null) => ({ search: `?${withParams(params, { [part]: value })}` }),
  };
}
