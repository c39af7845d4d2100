/** What a policy wants masked in an output, and which labels a masked output does without. */
import { hash } from "node:crypto";
import type { JsonObject, Placement, Watch, WatchedResource } from "@headgate/policy";
import { hits, Subject } from "@headgate/policy";
import type { Masking, ToolUse } from "@headgate/schemas";
import { withTags } from "../lineage/labels.ts";

/** `values` means every value, as in a credential file. `tags` are those whose findings are masked. */
export type MaskingAsked = { readonly values: boolean; readonly tags: readonly string[] };

export function masks({ masksValues, maskedTags }: WatchedResource): boolean {
  return masksValues || maskedTags.length > 0;
}

export function asksForMasking({ watch }: Placement): boolean {
  return watch.resources.some(masks);
}

/** Null if nothing is to be masked. With no arguments, every entry for the tool applies. */
export function maskingAskedBy({ watch }: Placement, args: JsonObject | null): MaskingAsked | null {
  const subject = new Subject({ arguments: args && (() => args) });
  return askedByEntries(watch.resources.filter((entry) => masks(entry) && hits(entry.guard, subject)));
}

export function askedByEntries(entries: readonly WatchedResource[]): MaskingAsked | null {
  if (entries.length === 0) return null;
  const tags = [...new Set(entries.flatMap(({ maskedTags }) => maskedTags))].sort();
  return { values: entries.some(({ masksValues }) => masksValues), tags };
}

/** A shell command can print what it reads in a form that no masking knows, so its output keeps every label. */
export function liftsLabels({ isShell }: Watch, masking: Masking | null): boolean {
  return !isShell && typeof masking?.values === "number";
}

/** The tags that the session takes from an output in which the scan found `tags`. */
export function tagsKept({ isShell }: Watch, tags: readonly string[], masking: Masking | null): readonly string[] {
  return isShell ? withTags(tags, masking?.originalTags) : tags;
}

/**
 * What ties an output to its call: the call's id or, for a call with none, its arguments. It names the agent, so that
 * one agent's output cannot lift the label of another's call.
 */
export function callKeyOf({ session, agent, tool, toolCallId, argumentsDigest }: ToolUse): string {
  return hash("sha256", JSON.stringify([session, agent, tool, toolCallId || argumentsDigest]), "base64url").slice(
    0,
    16,
  );
}

/** A front makes up an id for an output that has none, so its call may be known by either key. */
export function callKeysOfOutput(use: ToolUse): string[] {
  return [callKeyOf(use), callKeyOf({ ...use, toolCallId: "" })];
}
