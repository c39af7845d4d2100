import { signatureOf } from "@headgate/policy";
import type { BodyOf, Call, Denial, Flow, Outcome, Verdict } from "@headgate/schemas";
import { releaseOrHold } from "../approvals/release.ts";
import { NO_REFERENCES } from "../references/resolution.ts";
import { type Draft, rejected } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import { type PolicyInForce, policyFor, policyInForce, tenantMode } from "../state/in-force.ts";
import { markSeen } from "../state/seen.ts";
import { mintCapability } from "../tokens/capabilities.ts";
import { tokenRevocation } from "../tokens/identities.ts";
import { accessDenial, unreadablePolicy } from "./access.ts";
import { UNREAD } from "./aim.ts";
import { assessmentNeeded, assessmentOfAnswered, isAssessedUnder, isOverMcp } from "./assessment.ts";
import { admit, passageOf } from "./gateway.ts";
import { recordAnswer } from "./recording.ts";
import { degradedFlow, flowOf } from "./sending.ts";

/** What a mandate or a reference forbids is forbidden in every mode. */
const MONITORED: readonly Denial["guardrail"][] = ["agent_identity", "rbac_guard", "cross_app_flow"];

export function judgeCall(call: Call, draft: Draft, inForce: PolicyInForce): Outcome {
  const revoked = tokenRevocation(call.use.instance, call.tokenKeyId, draft);
  if (revoked !== null) return rejected("token_revoked", revoked);
  const policy = policyFor(call, inForce);
  const admission = isOverMcp(call) ? admit(call, draft, policy) : null;
  if (admission && "kind" in admission) return admission;

  const mode = tenantMode(draft);
  const denial = admission?.denial ?? accessDenial(call, draft.metadata.keyId, draft) ?? unreadablePolicy(policy);
  const pinned = admission?.pinned ?? null;
  const { swaps, readings } = admission?.references ?? NO_REFERENCES;
  // A call that is denied and goes no further needs no assessment.
  if (verdictOf(denial, null, mode).allowed) {
    // A reference may stand for an address, and the front has seen only its token.
    const hidesValues = swaps.length > 0 && call.references?.hasReadTokens;
    if (hidesValues || !isAssessedUnder(call, { policy, pinned })) return assessmentNeeded(swaps);
  }
  const { use, assessment, pinnedAssessment } = call;
  const sending = { use, assessment, pinnedAssessment, contents: UNREAD, references: readings };
  let flow = denial ? null : flowOf(sending, policy, pinned, draft);
  if (flow?.effect === "pending_confirmation" && mode === "enforce")
    flow = releaseOrHold(flow, call, admission !== null, draft);
  const verdict = verdictOf(denial, flow, mode);
  recordAnswer(sending, call.inputSources, verdict.allowed, draft, policy);
  const capability = verdict.allowed ? mintCapability(call, flow, draft) : null;
  const gatewayVerdict = admission && passageOf(call, admission, verdict, draft);
  const basis = admission && { pinnedVersion: pinned?.version ?? null, swaps };
  const { role, deadlineMs } = call;
  return { kind: "CallJudged", use, role, verdict, capability, gatewayVerdict, basis, deadlineMs };
}

/** What a front answers when no decision comes. It knows the tenant's agents and policy, but no lineage. */
export function degradedVerdict(call: Call, keyId: string | null, state: TenantState, reason: string): Verdict {
  const policy = policyFor(call, policyInForce(state));
  const refused = accessDenial(call, keyId, state) ?? unreadablePolicy(policy);
  const denial = unjudgeable(call, policy, reason) ?? refused ?? unspendable(call, reason);
  return verdictOf(denial, denial ? null : degradedFlow(call, policy, state, reason), tenantMode(state));
}

/** Only the decider knows how a run stands, and what a reference is. */
function unjudgeable(call: Call, { saved }: PolicyInForce, reason: string): Denial | null {
  if (call.run) return { guardrail: "run_authority", message: `Run authority could not be checked: ${reason}` };
  const takesReferences = isOverMcp(call) && signatureOf([saved], call.use.tool, call.use.route).takes.length > 0;
  return takesReferences ? { guardrail: "reference", message: `References could not be checked: ${reason}` } : null;
}

/** Only the decider knows whether an approval has been used, so approvals fail closed under any policy. */
function unspendable({ proof }: Call, reason: string): Denial | null {
  return proof && { guardrail: "cross_app_flow", message: `Cross-app flow approval could not be checked: ${reason}` };
}

/** Records what a front told an agent, beside what the rules say of that call. It opens no request and spends nothing. */
export function recordDegraded(body: BodyOf<"CallDegraded">, draft: Draft, inForce: PolicyInForce): Outcome {
  const { call, supersedes, allowed, reason } = body;
  const { use, role } = call;
  const policy = policyFor(call, inForce);
  const sending = { use, assessment: assessmentOfAnswered(call, policy), contents: UNREAD, references: [] };
  const denial = accessDenial(call, draft.metadata.keyId, draft) ?? unreadablePolicy(policy);
  const verdict = verdictOf(denial, denial ? null : flowOf(sending, policy, null, draft), tenantMode(draft));
  markSeen(draft, supersedes);
  recordAnswer(sending, call.inputSources, allowed, draft, policy);
  return { kind: "DegradedAnswerRecorded", use, role, supersedes, allowed, reason, verdict };
}

/** An error blocks in every mode: nobody knows what the call would have sent. */
export function blockedByError({ use, role, deadlineMs }: Call): Outcome {
  const message = "Cross-app flow could not be evaluated: an internal error occurred, and the decider has logged it";
  return {
    kind: "CallJudged",
    use,
    role,
    verdict: verdictOf({ guardrail: "cross_app_flow", message }, null, "enforce"),
    capability: null,
    gatewayVerdict: null,
    basis: null,
    deadlineMs,
  };
}

export function verdictOf(denial: Denial | null, flow: Flow | null, mode: Verdict["mode"]): Verdict {
  const effect = denial ? "block" : (flow?.effect ?? "pass");
  const action = effect === "log" ? "pass" : effect;
  const isDenied = action === "block" || action === "pending_confirmation";
  const isMonitored = mode === "monitor" && (!denial || MONITORED.includes(denial.guardrail));
  if (isDenied && isMonitored) return { allowed: true, action: "monitor", mode, denial, flow };
  return { allowed: !isDenied, action, mode, denial, flow };
}
