/**
 * Works out how another policy would have masked a past output. Its text is gone, so new masking is assumed to succeed.
 */

import {
  isMaskingEntry,
  type MaskingPlan,
  maskingPlanOf,
  type PolicyInForce,
  type ResourceSelector,
} from "@headgate/policy";
import type { Masking } from "@headgate/schemas";
import { isSameList } from "../labels.ts";
import { awaitedCallIn } from "../lineage/facts.ts";
import { ownersOf } from "../lineage/owners.ts";
import { callKeysOfOutput } from "../lineage/remember.ts";
import type { State } from "../state/entities.ts";
import { PastDraft } from "./apply.ts";
import { hadArguments, type PastOutput } from "./past.ts";

/** An output under another policy. `isAssumed` says that this masks something that was not masked at the time. */
export type RemaskedOutput = { readonly output: PastOutput; readonly isAssumed: boolean };

/** The output as `policy` would have masked it. Pass null where nothing would be masked, as in monitor mode. */
export function remaskOutput(output: PastOutput, policy: PolicyInForce | null, state: State): RemaskedOutput {
  const { masking: recorded, isOverdue } = output;
  const plan = policy && output.isReplaceable ? planUnder(policy, output, state) : null;
  if (isSame(plan, recorded)) return { output, isAssumed: false };
  const originalTags = [...new Set([...(isOverdue ? [] : output.tags), ...(recorded?.originalTags ?? [])])].sort();
  const left = plan?.values ? [] : originalTags.filter((tag) => !plan?.tags.includes(tag));
  const masking = plan && { values: plan.values ? 0 : null, findings: [], originalTags, failure: null };
  return {
    output: { ...output, tags: isOverdue ? output.tags : left, masking },
    isAssumed: plan !== null && (plan.values || output.tags.some((tag) => plan.tags.includes(tag))),
  };
}

function planUnder(policy: PolicyInForce, output: PastOutput, state: State): MaskingPlan | null {
  const { use, findings, masking } = output;
  const entries = policy.active?.hasSelectors
    ? policy.active.forTool(use.tool, use.route).selectors.resources.filter(isMaskingEntry)
    : [];
  const isAwaited = () =>
    Object.values(ownersOf(use, policy)).some(
      (owner) => owner && awaitedCallIn(new PastDraft(state, output).read("Lineage", owner), callKeysOfOutput(use)),
    );
  // If an entry's conditions were not tested on this output, infer the result from its call or from what was masked.
  const isHit = ({ entryDigest, guard, masksValues, maskedTags }: ResourceSelector) => {
    if (findings?.hits.includes(entryDigest) || guard.when.length + guard.unless.length === 0) return true;
    if (findings?.misses.includes(entryDigest)) return false;
    if (!hadArguments(output)) return true;
    return masksValues ? isAwaited() : maskedTags.every((tag) => masking?.findings.some((each) => each.tag === tag));
  };
  return maskingPlanOf(entries.filter(isHit));
}

function isSame(plan: MaskingPlan | null, recorded: Masking | null): boolean {
  if (!plan || !recorded) return plan === recorded;
  if (recorded.failure !== null) return true;
  const tags = recorded.findings.map(({ tag }) => tag);
  return recorded.values === null ? !plan.values && isSameList(plan.tags, tags) : plan.values;
}
