import type { CompiledPolicy } from "@headgate/policy";
import { allConditionsOf, isOnOrigin } from "@headgate/policy";
import type { Call, Flow } from "@headgate/schemas";
import { heldBy, holdersOf } from "../lineage/holders.ts";
import type { Reading } from "../lineage/labels.ts";
import type { TenantState } from "../state/entities.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { type Aim, aim, assessUnder, type Contents, UNREAD } from "./aim.ts";
import { failsClosed, stricterFlow, unevaluatedFlow } from "./flow.ts";
import { judgeAim } from "./judging.ts";

/** All of a call that flow rules look at. */
export type Sending = Pick<Call, "use" | "assessment"> & {
  readonly pinnedAssessment?: Call["pinnedAssessment"];
  /** A replay reads them where it has no assessment that fits. */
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
  const underPinned = pinned && flowUnder(pinned, { ...call, assessment: call.pinnedAssessment ?? null }, state);
  return stricterFlow(flowUnder(policy, call, state), underPinned);
}

function flowUnder(policy: PolicyInForce, call: Sending, state: TenantState): Flow | null {
  const { active, version } = policy;
  if (!active) return null;
  const { use, contents, references } = call;
  const aimed = aim(use, assessUnder(call, contents, active, version), active);
  if (lacksSession(use, policy)) {
    const lacks = holdersOf(use, policy).principal === null ? "no session_id and no principal" : "no session_id";
    return flowWithoutLineage(use, aimed, active, state, `the call has ${lacks}`);
  }
  if (aimed.rules.length === 0) return null;
  const held = heldBy(state, holdersOf(use, policy), policy);
  return judgeAim(use, aimed, references.length > 0 ? [...references, ...held] : held, active, state);
}

/**
 * Whether a call or an output names no session, and nothing can stand in for one. A user's principal cannot where the
 * policy fails closed, because it forgets a read after an hour. With `principal_scope: agent` the policy has chosen that.
 */
export function lacksSession(use: Call["use"], policy: PolicyInForce): boolean {
  if (use.session !== null) return false;
  const { saved } = policy;
  if (saved?.principal_scope === "agent_user" && failsClosed(saved)) return true;
  return holdersOf(use, policy).principal === null;
}

/** What a front makes of a call by itself. It knows no origins, and can open no approval request. */
export function degradedFlow(
  call: Pick<Call, "use" | "assessment">,
  { active, version }: PolicyInForce,
  state: TenantState,
  reason: string,
): Flow | null {
  if (!active) return null;
  const aimed = aim(call.use, assessUnder(call, UNREAD, active, version), active);
  const rules = aimed.rules.filter((rule) => !allConditionsOf(rule).some(isOnOrigin));
  const flow = flowWithoutLineage(call.use, aimed, active, state, reason, rules);
  if (flow?.effect !== "pending_confirmation") return flow;
  return { ...flow, effect: "block", message: `${flow.message}. No approval can be asked for: ${reason}` };
}

/** A rule that needs no earlier read fires all the same. */
function flowWithoutLineage(
  use: Call["use"],
  aimed: Aim,
  policy: CompiledPolicy,
  state: TenantState,
  reason: string,
  rules = aimed.rules,
): Flow | null {
  const isConcerned = aimed.rules.length > 0 || (aimed.placement.isRead && failsClosed(policy.policy));
  if (!isConcerned) return null;
  const unevaluated = unevaluatedFlow(policy.policy, aimed.destination, reason);
  const alone = judgeAim(use, { ...aimed, rules }, [], policy, state);
  return alone.violations.length > 0 && unevaluated.effect !== "block" ? alone : unevaluated;
}
