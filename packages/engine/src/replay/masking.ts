/** A past output as another policy would have masked it. Its text is gone, so new masking is assumed to succeed. */

import type { WatchedResource } from "@headgate/policy";
import type { Masking } from "@headgate/schemas";
import { awaitedCallIn, isSameList } from "../lineage/facts.ts";
import { holdersOf } from "../lineage/holders.ts";
import { union } from "../lineage/labels.ts";
import { askedByEntries, callKeysOfOutput, type MaskingAsked, masks } from "../resources/masking.ts";
import type { State } from "../state/entities.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { hadArguments, type PastOutput } from "./past.ts";
import { PastDraft } from "./relive.ts";

/** `isAssumed` says that the policy masks something that was not masked at the time. */
export type Remasked = { readonly output: PastOutput; readonly isAssumed: boolean };

/** `policy` is null where nothing would be masked, as in monitor mode. */
export function remask(output: PastOutput, policy: PolicyInForce | null, state: State): Remasked {
  const { masking: recorded, isOverdue } = output;
  const asked = policy && output.isReplaceable ? askedUnder(policy, output, state) : null;
  if (isSame(asked, recorded)) return { output, isAssumed: false };
  const originalTags = union(isOverdue ? [] : output.tags, recorded?.originalTags ?? []).toSorted();
  const left = asked?.values ? [] : originalTags.filter((tag) => !asked?.tags.includes(tag));
  const masking = asked && { values: asked.values ? 0 : null, findings: [], originalTags, failure: null };
  return {
    output: { ...output, tags: isOverdue ? output.tags : left, masking },
    isAssumed: asked !== null && (asked.values || output.tags.some((tag) => asked.tags.includes(tag))),
  };
}

function askedUnder(policy: PolicyInForce, output: PastOutput, state: State): MaskingAsked | null {
  const { use, findings, masking } = output;
  const entries = policy.active?.watches ? policy.active.place(use.tool, use.route).watch.resources.filter(masks) : [];
  const isAwaited = () =>
    Object.values(holdersOf(use, policy)).some(
      (holder) => holder && awaitedCallIn(new PastDraft(state, output).read("Lineage", holder), callKeysOfOutput(use)),
    );
  // If nobody tested an entry's conditions on this output, its call has, or what was masked at the time shows it.
  const isHit = ({ entryDigest, guard, masksValues, maskedTags }: WatchedResource) => {
    if (findings?.hits.includes(entryDigest) || guard.when.length + guard.unless.length === 0) return true;
    if (findings?.misses.includes(entryDigest)) return false;
    if (!hadArguments(output)) return true;
    return masksValues ? isAwaited() : maskedTags.every((tag) => masking?.findings.some((each) => each.tag === tag));
  };
  return askedByEntries(entries.filter(isHit));
}

function isSame(asked: MaskingAsked | null, recorded: Masking | null): boolean {
  if (!asked || !recorded) return asked === recorded;
  if (recorded.failure !== null) return true;
  const tags = recorded.findings.map(({ tag }) => tag);
  return recorded.values === null ? !asked.values && isSameList(asked.tags, tags) : asked.values;
}
