/** Works out what a policy wants masked in a tool's output. */

import type { JsonObject } from "../arguments/json.ts";
import { Subject } from "../arguments/subject.ts";
import type { Placement } from "../language/compile.ts";
import { hits } from "../language/guard.ts";
import type { WatchedResource } from "../language/watch.ts";

/** What to mask: with `values`, every value, as in a credential file; and the findings of each of `tags`. */
export type MaskingPlan = { readonly values: boolean; readonly tags: readonly string[] };

/** Whether a `resources` entry masks anything. */
export function isMaskingEntry({ masksValues, maskedTags }: WatchedResource): boolean {
  return masksValues || maskedTags.length > 0;
}

/** Whether the policy may mask some output of this tool. */
export function masksOutputs({ watch }: Placement): boolean {
  return watch.resources.some(isMaskingEntry);
}

/** What to mask in the output of a call, or null for nothing. With no arguments, every entry for the tool applies. */
export function planMasking({ watch }: Placement, args: JsonObject | null): MaskingPlan | null {
  const subject = new Subject({ arguments: args && (() => args) });
  return maskingPlanOf(watch.resources.filter((entry) => isMaskingEntry(entry) && hits(entry.guard, subject)));
}

/** What these masking entries mask together, or null if there are none. */
export function maskingPlanOf(entries: readonly WatchedResource[]): MaskingPlan | null {
  if (entries.length === 0) return null;
  const tags = [...new Set(entries.flatMap(({ maskedTags }) => maskedTags))].sort();
  return { values: entries.some(({ masksValues }) => masksValues), tags };
}
