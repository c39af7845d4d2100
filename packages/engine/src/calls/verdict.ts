import type { BodyOf, Call, Denial, Flow, Outcome, Verdict } from "@headgate/schemas";
import { hold } from "../approvals/hold.ts";
import { spend } from "../approvals/spend.ts";
import { heldBy, holdersOf, remember, renew } from "../lineage/holders.ts";
import { type Draft, rejected } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import { type PolicyInForce, policyFor, policyInForce, tenantMode } from "../state/in-force.ts";
import { markSeen } from "../state/seen.ts";
import { mintCapability } from "../tokens/capabilities.ts";
import { tokenRevocation } from "../tokens/identities.ts";
import { accessDenial, unreadablePolicy } from "./access.ts";
import { aim, type Contents, sealedContents } from "./aim.ts";
import { failsClosed, judgeFlow, unevaluatedFlow } from "./flow.ts";

export function judgeCall(call: Call, draft: Draft, inForce: PolicyInForce): Outcome {
  const revoked = tokenRevocation(call.use.instance, call.tokenKeyId, draft);
  if (revoked !== null) return rejected("token_revoked", revoked);
  const policy = policyFor(call, inForce);
  const mode = tenantMode(draft);
  const holders = holdersOf(call.use, policy);
  const contents = sealedContents(draft, call.arguments, call.mint?.resource);
  const denial = accessDenial(call, draft.origin.keyId, draft) ?? unreadablePolicy(policy);
  let flow: Flow | null = null;
  let assessment: Call["assessment"] = null;
  if (!denial && holders.session === null && holders.principal === null) {
    flow = flowWithoutLineage(call, contents, policy, "the call has no session_id and no principal");
  } else if (!denial && policy.active) {
    const { destination, rules } = aim(call, contents, policy.active, policy.version);
    assessment = { policyVersion: policy.version, exposure: destination.exposure };
    if (rules.length > 0) flow = judgeFlow(policy.active.policy, destination, rules, heldBy(draft, holders, policy));
    if (flow?.effect === "pending_confirmation" && mode === "enforce") {
      flow = spend(flow, call, draft) ?? hold(flow, call, draft);
    }
  }
  const verdict = verdictOf(denial, flow, mode);
  recordAnswer(call, verdict.allowed, draft, policy);
  const capability = verdict.allowed ? mintCapability(call, assessment, flow, draft) : null;
  return { kind: "CallJudged", use: call.use, role: call.role, verdict, capability };
}

/** What a front answers when no decision comes. It knows the tenant's agents and policy, but no lineage. */
export function degradedVerdict(
  call: Call,
  contents: Contents,
  keyId: string | null,
  state: TenantState,
  reason: string,
): Verdict {
  const policy = policyFor(call, policyInForce(state));
  const denial = accessDenial(call, keyId, state) ?? unreadablePolicy(policy) ?? unspendable(call, reason);
  return verdictOf(denial, denial ? null : flowWithoutLineage(call, contents, policy, reason), tenantMode(state));
}

/** Only the decider knows whether an approval has been used, so approvals fail closed under any policy. */
function unspendable({ proof }: Call, reason: string): Denial | null {
  return proof && { guardrail: "cross_app_flow", message: `Cross-app flow approval could not be checked: ${reason}` };
}

export function recordDegraded(body: BodyOf<"CallDegraded">, draft: Draft, inForce: PolicyInForce): Outcome {
  const { call, supersedes, allowed, reason } = body;
  markSeen(draft, supersedes);
  recordAnswer(call, allowed, draft, policyFor(call, inForce));
  return { kind: "DegradedAnswerRecorded", use: call.use, role: call.role, supersedes, allowed, reason };
}

/** An error blocks in every mode: nobody knows what the call would have sent. */
export function blockedByError({ use, role }: Call): Outcome {
  const message = "Cross-app flow could not be evaluated: an internal error occurred, and the decider has logged it";
  return {
    kind: "CallJudged",
    use,
    role,
    verdict: verdictOf({ guardrail: "cross_app_flow", message }, null, "enforce"),
    capability: null,
  };
}

function flowWithoutLineage(call: Call, contents: Contents, policy: PolicyInForce, reason: string): Flow | null {
  if (!policy.active) return null;
  const { destination, rules, isRead } = aim(call, contents, policy.active, policy.version);
  const isConcerned = rules.length > 0 || (isRead && failsClosed(policy.active.policy));
  return isConcerned ? unevaluatedFlow(policy.active.policy, destination, reason) : null;
}

function recordAnswer({ use, inputSources }: Call, allowed: boolean, draft: Draft, policy: PolicyInForce): void {
  if (allowed) remember(draft, use, { evidence: "authorized", tags: [], inputSources, awaitedScan: null }, policy);
  else renew(draft, use, policy);
}

function verdictOf(denial: Denial | null, flow: Flow | null, mode: Verdict["mode"]): Verdict {
  const effect = denial ? "block" : (flow?.effect ?? "pass");
  const action = effect === "log" ? "pass" : effect;
  const isDenied = action === "block" || action === "pending_confirmation";
  if (isDenied && mode === "monitor") return { allowed: true, action: "monitor", mode, denial, flow };
  return { allowed: !isDenied, action, mode, denial, flow };
}
