import { STRICTNESS } from "../decisions/terms.ts";
import { ACTIONS, type Action } from "../ui/badge.tsx";
import { numeral } from "../ui/text.tsx";
import type { Counts } from "./queries.ts";

export function inWords(counts: Counts, series: readonly Action[] = STRICTNESS): string {
  const found = series.filter((action) => counts[action] > 0);
  return (
    found.map((action) => `${numeral(counts[action])} ${ACTIONS[action].label.toLowerCase()}`).join(", ") || "none"
  );
}
