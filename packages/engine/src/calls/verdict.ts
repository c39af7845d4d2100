import type { BodyOf, Call, Denial, Destination, Flow, Outcome, Verdict } from "@headgate/schemas";
import { heldBy, holdersOf, remember, renew } from "../lineage/holders.ts";
import type { JsonObject } from "../policy/index.ts";
import type { Draft } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import { type PolicyInForce, policyInForce } from "../state/in-force.ts";
import { markSeen } from "../state/seen.ts";
import { accessDenial } from "./access.ts";
import { failsClosed, judgeFlow, unevaluatedFlow } from "./flow.ts";
import { hold } from "./hold.ts";

type Arguments = () => JsonObject;

export function judgeCall(call: Call, args: Arguments, draft: Draft, inForce: PolicyInForce): Outcome {
  const policy = policyFor(call, inForce);
  const mode = tenantMode(draft);
  const holders = holdersOf(call.use, policy);
  const denial = accessDenial(call, draft.origin.keyId, draft) ?? unreadablePolicy(policy);
  let flow: Flow | null = null;
  if (!denial && holders.session === null && holders.principal === null) {
    flow = flowWithoutLineage(call, args, policy, "the call has no session_id and no principal");
  } else if (!denial && policy.active) {
    const { destination, rules } = aim(call, args, policy.active, policy.version);
    if (rules.length > 0) flow = judgeFlow(policy.active.policy, destination, rules, heldBy(draft, holders, policy));
    if (flow?.effect === "pending_confirmation" && mode === "enforce") flow = hold(flow, call.use, draft);
  }
  const verdict = verdictOf(denial, flow, mode);
  recordAnswer(call, verdict.allowed, draft, policy);
  return { kind: "CallJudged", use: call.use, role: call.role, verdict };
}

/** What a front answers when no decision comes. It knows the tenant's agents and policy, but no lineage. */
export function degradedVerdict(
  call: Call,
  args: Arguments,
  keyId: string | null,
  state: TenantState,
  reason: string,
): Verdict {
  const policy = policyFor(call, policyInForce(state));
  const denial = accessDenial(call, keyId, state) ?? unreadablePolicy(policy);
  return verdictOf(denial, denial ? null : flowWithoutLineage(call, args, policy, reason), tenantMode(state));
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
  };
}

/** Arguments can be megabytes, so the front reads them, and the tenant's one decider does so only after a save. */
export function assess({ tool, route }: Call["use"], args: Arguments, state: TenantState): Call["assessment"] {
  const { active, version } = policyInForce(state);
  return active && { policyVersion: version, exposure: active.place(tool, route).exposureOf(args) };
}

function aim(
  { use, assessment }: Call,
  args: Arguments,
  policy: NonNullable<PolicyInForce["active"]>,
  version: number,
) {
  const placement = policy.place(use.tool, use.route);
  const exposure = assessment?.policyVersion === version ? assessment.exposure : placement.exposureOf(args);
  const destination: Destination = { tool: use.tool, apps: placement.apps, exposure };
  return { destination, rules: placement.rulesFor(exposure), isRead: placement.classification !== null };
}

function flowWithoutLineage(call: Call, args: Arguments, policy: PolicyInForce, reason: string): Flow | null {
  if (!policy.active) return null;
  const { destination, rules, isRead } = aim(call, args, policy.active, policy.version);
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

/** With flow control off, reads are remembered as under no policy. */
function policyFor({ flowControlOff }: Call, policy: PolicyInForce): PolicyInForce {
  return flowControlOff ? { ...policy, active: null, errors: [] } : policy;
}

function unreadablePolicy({ errors }: PolicyInForce): Denial | null {
  if (errors.length === 0) return null;
  return { guardrail: "cross_app_flow", message: `Cross-app flow policy is stored but invalid: ${errors[0]}` };
}

function tenantMode(state: TenantState): Verdict["mode"] {
  return state.read("Tenant")?.mode ?? "enforce";
}
