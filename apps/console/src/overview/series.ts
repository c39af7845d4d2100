import { ACTIONS, type Action, isAction } from "../ui/badge.tsx";
import { numeral } from "../ui/text.tsx";
import type { Counts } from "./queries.ts";

/** From the mildest to the strictest. */
export const SERIES: readonly Action[] = Object.keys(ACTIONS).filter(isAction);

export function inWords(counts: Counts, series: readonly Action[] = SERIES): string {
  const found = series.filter((action) => counts[action] > 0);
  return (
    found.map((action) => `${numeral(counts[action])} ${ACTIONS[action].label.toLowerCase()}`).join(", ") || "none"
  );
}
