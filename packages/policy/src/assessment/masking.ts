/** Works out what a policy wants masked in a tool's output. */

import { CallReader } from "../arguments/call-reader.ts";
import type { JsonObject } from "../arguments/json.ts";
import type { ToolPolicy } from "../language/compile.ts";
import { matchesGuard } from "../language/guard.ts";
import type { ResourceSelector } from "../language/selectors.ts";

/** What to mask: with `values`, every value, as in a credential file; and the findings of each of `tags`. */
export type MaskingPlan = { readonly values: boolean; readonly tags: readonly string[] };

/** Whether a `resources` entry masks anything. */
export function isMaskingEntry({ masksValues, maskedTags }: ResourceSelector): boolean {
  return masksValues || maskedTags.length > 0;
}

/** Whether the policy may mask some output of this tool. */
export function masksOutputs({ selectors }: ToolPolicy): boolean {
  return selectors.resources.some(isMaskingEntry);
}

/** What to mask in the output of a call, or null for nothing. With no arguments, every entry for the tool applies. */
export function planMasking({ selectors }: ToolPolicy, args: JsonObject | null): MaskingPlan | null {
  const reader = new CallReader({ arguments: args && (() => args) });
  return maskingPlanOf(
    selectors.resources.filter((entry) => isMaskingEntry(entry) && matchesGuard(entry.guard, reader)),
  );
}

/** What these masking entries mask together, or null if there are none. */
export function maskingPlanOf(entries: readonly ResourceSelector[]): MaskingPlan | null {
  if (entries.length === 0) return null;
  const tags = [...new Set(entries.flatMap(({ maskedTags }) => maskedTags))].sort();
  return { values: entries.some(({ masksValues }) => masksValues), tags };
}
