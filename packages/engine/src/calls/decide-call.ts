/** The steps around a call's judgement: authorisation before it, and what the call leaves in the state after it. */

import {
  assessUnder,
  isMadeUnder,
  type PolicyInForce,
  policyFor,
  reassessAnsweredCall,
  toolReferencesOf,
  UNREAD,
} from "@headgate/policy";
import type { Assessment, BodyOf, Call, Denial, Outcome, Verdict } from "@headgate/schemas";
import { releaseOrHold } from "../approvals/hold.ts";
import { NO_LABELS } from "../labels.ts";
import { remember, renewSession } from "../lineage/remember.ts";
import { renewOrigins } from "../provenance/recording.ts";
import { NO_REFERENCES } from "../references/references.ts";
import { accessOfCall, type ResourceAccess, recordWrites } from "../resources/access.ts";
import { assessmentNeeded, type Draft, rejected } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import { policyInForce, tenantMode } from "../state/in-force.ts";
import { markSeen } from "../state/seen.ts";
import { mintCapability } from "../tokens/capabilities.ts";
import { tokenRevocation } from "../tokens/identities.ts";
import { authorize } from "./access.ts";
import { admitRelayedCall, concludeRelayedCall, isRelayed } from "./gateway.ts";
import { type CallToJudge, denied, judgeCall } from "./judge.ts";
import { type Evaluation, isAllowed, toVerdict } from "./verdict.ts";

/** Decides a call that waits for its verdict. */
export function decideCall(call: Call, draft: Draft, inForce: PolicyInForce): Outcome {
  const { use, role, deadlineMs } = call;
  const revoked = tokenRevocation(use.instance, call.tokenKeyId, draft);
  if (revoked !== null) return rejected("token_revoked", revoked);
  const policy = policyFor(call, inForce);
  const admission = isRelayed(call) ? admitRelayedCall(call, draft, policy) : null;
  if (admission && "kind" in admission) return admission;
  // `pinned` is the policy of the call's mandate, and `swaps` are the values behind its references.
  const pinned = admission?.pinned ?? null;
  const { swaps, facts: references } = admission?.references ?? NO_REFERENCES;
  const mode = tenantMode(draft);
  const denial = admission?.denial ?? authorize(call, draft.metadata.keyId, policy, draft);

  // A call that a denial stops needs no assessment.
  if (!denial || isAllowed(denied(denial, mode))) {
    // A reference may stand for an address, and the front has seen only its token.
    const hidesValues = swaps.length > 0 && call.references?.hasReadTokens;
    if (hidesValues || isStale(call.assessment, policy) || isStale(call.pinnedAssessment, pinned))
      return assessmentNeeded(swaps);
  }

  const resolveApproval = (evaluation: Evaluation) => releaseOrHold(evaluation, call, draft);
  const judgement = judgeCall(call, { policy, pinned, tenantMode: mode, denial, references, resolveApproval }, draft);
  const verdict = toVerdict(judgement);

  recordCall(call, call.inputSources, verdict.allowed, draft, policy);
  const capability = verdict.allowed ? mintCapability(call, verdict.flow, draft) : null;
  const gatewayVerdict = admission && concludeRelayedCall(call, admission, judgement, draft);
  // A replay needs these two, which neither the event nor the lineage has.
  const basis = admission && { pinnedVersion: pinned?.version ?? null, swaps };
  return { kind: "CallJudged", use, role, verdict, capability, gatewayVerdict, basis, deadlineMs };
}

function isStale(assessment: Assessment | null, policy: PolicyInForce | null): boolean {
  return Boolean(policy?.active && !isMadeUnder(assessment, policy.version));
}

/** Records an answered call. An allowed one counts as a read, and labels what it writes. Any call renews its session. */
export function recordCall(
  call: CallToJudge,
  inputSources: readonly string[],
  wasAllowed: boolean,
  draft: Draft,
  policy: PolicyInForce,
): void {
  const { use } = call;
  renewOrigins(draft, use, policy);
  if (!wasAllowed) {
    renewSession(draft, use, policy);
    return;
  }
  const access = resourceAccessOf(call, draft, policy);
  const labels = access?.read ?? NO_LABELS;
  remember(draft, use, { evidence: "authorized", labels, labelsIfMasked: access?.readIfMasked, inputSources }, policy);
  if (access && policy.active) recordWrites(use, access, policy.active.forTool(use.tool, use.route), draft, policy);
}

function resourceAccessOf(call: CallToJudge, draft: Draft, { active, version }: PolicyInForce): ResourceAccess | null {
  if (!active?.hasSelectors) return null;
  const { selectors } = active.forTool(call.use.tool, call.use.route);
  if (selectors.resources.length + selectors.items.length === 0) return null;
  const { findings } = assessUnder(call, call.contents ?? UNREAD, active, version);
  return findings && accessOfCall(selectors, findings, draft);
}

/** The outcome of a call on which the engine failed. It is blocked in every mode, since nobody knows what it sends. */
export function blockedByError({ use, role, deadlineMs }: Call): Outcome {
  const message = "Cross-app flow could not be evaluated: an internal error occurred, and the decider has logged it";
  const verdict = toVerdict(denied({ guardrail: "cross_app_flow", message }, "enforce"));
  return { kind: "CallJudged", use, role, verdict, capability: null, gatewayVerdict: null, basis: null, deadlineMs };
}

/** What a front answers when no decision comes. It knows the tenant's agents and policy, but no lineage. */
export function degradedVerdict(call: Call, keyId: string | null, state: TenantState, reason: string): Verdict {
  const policy = policyFor(call, policyInForce(state));
  const denial =
    unjudgeable(call, policy, reason) ?? authorize(call, keyId, policy, state) ?? unspendable(call, reason);
  return toVerdict(judgeCall(call, { policy, tenantMode: tenantMode(state), denial, outage: reason }, state));
}

/** Only the decider knows whether a run is still active, and what a reference stands for. */
function unjudgeable(call: Call, { saved }: PolicyInForce, reason: string): Denial | null {
  if (call.run) return { guardrail: "run_authority", message: `Run authority could not be checked: ${reason}` };
  const takesReferences = isRelayed(call) && toolReferencesOf([saved], call.use.tool, call.use.route).takes.length > 0;
  return takesReferences ? { guardrail: "reference", message: `References could not be checked: ${reason}` } : null;
}

/** Only the decider knows whether an approval has been used, so approvals fail closed under any policy. */
function unspendable({ proof }: Call, reason: string): Denial | null {
  return proof && { guardrail: "cross_app_flow", message: `Cross-app flow approval could not be checked: ${reason}` };
}

/** Records what a front told an agent, and what the rules say of that call. It opens no request and spends nothing. */
export function recordDegraded(body: BodyOf<"CallDegraded">, draft: Draft, inForce: PolicyInForce): Outcome {
  const { call, supersedes, allowed, reason } = body;
  const { use, role } = call;
  const policy = policyFor(call, inForce);
  const answered = { use, assessment: reassessAnsweredCall(call, policy) };
  const denial = authorize(call, draft.metadata.keyId, policy, draft);
  const verdict = toVerdict(judgeCall(answered, { policy, tenantMode: tenantMode(draft), denial }, draft));
  markSeen(draft, supersedes);
  recordCall(answered, call.inputSources, allowed, draft, policy);
  return { kind: "DegradedAnswerRecorded", use, role, supersedes, allowed, reason, verdict };
}
