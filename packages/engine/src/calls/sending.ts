import type { Call, Flow } from "@headgate/schemas";
import { heldBy, holdersOf } from "../lineage/holders.ts";
import type { Reading } from "../lineage/labels.ts";
import type { TenantState } from "../state/entities.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { aim, type Contents } from "./aim.ts";
import { failsClosed, judgeFlow, stricterFlow, unevaluatedFlow } from "./flow.ts";

/** All of a call that flow rules look at. */
export type Sending = Pick<Call, "use" | "assessment"> & {
  readonly contents: Contents;
  readonly references: readonly Reading[];
};

/** Null if no rule concerns the call. `pinned` is its mandate's policy, where that is not today's. */
export function flowOf(
  call: Sending,
  policy: PolicyInForce,
  pinned: PolicyInForce | null,
  state: TenantState,
): Flow | null {
  return stricterFlow(flowUnder(policy, call, state), pinned && flowUnder(pinned, call, state));
}

function flowUnder(policy: PolicyInForce, call: Sending, state: TenantState): Flow | null {
  if (!policy.active) return null;
  const { contents, references } = call;
  if (call.use.session === null && holdersOf(call.use, policy).principal === null) {
    return flowWithoutLineage(call, contents, policy, "the call has no session_id and no principal");
  }
  const { destination, rules } = aim(call, contents, policy.active, policy.version);
  if (rules.length === 0) return null;
  const held = heldBy(state, holdersOf(call.use, policy), policy);
  return judgeFlow(policy.active.policy, destination, rules, references.length > 0 ? [...references, ...held] : held);
}

export function flowWithoutLineage(
  call: Pick<Call, "use" | "assessment">,
  contents: Contents,
  policy: PolicyInForce,
  reason: string,
): Flow | null {
  if (!policy.active) return null;
  const { destination, rules, isRead } = aim(call, contents, policy.active, policy.version);
  const isConcerned = rules.length > 0 || (isRead && failsClosed(policy.active.policy));
  return isConcerned ? unevaluatedFlow(policy.active.policy, destination, reason) : null;
}
