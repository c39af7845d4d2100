import type { BodyOf, Call, Fact, Flow, Outcome, OutcomeOf, StateOf } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { consentOf, covers } from "../approvals/quorum.ts";
import { accessDenial, unreadablePolicy } from "../calls/access.ts";
import { aim, isMadeUnder } from "../calls/aim.ts";
import { assessmentNeeded } from "../calls/assessment.ts";
import { judgeAim } from "../calls/judging.ts";
import { idOf } from "../ids.ts";
import { stateLimits } from "../limits.ts";
import { heldBy, holdersOf } from "../lineage/holders.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { type PolicyInForce, policyFor, tenantMode } from "../state/in-force.ts";
import { strangerTo, tokenRevocation } from "./identities.ts";

type Capability = StateOf<"Capability">;
type Judgement = Pick<OutcomeOf<"CapabilityJudged">, "refusal" | "flow"> | OutcomeOf<"AssessmentNeeded">;

const ENDED = { spent: "cap replay detected (nonce already used)", revoked: "cap revoked" };

/** For an allowed call. Null if it asked for no capability. */
export function mintCapability(call: Call, flow: Flow | null, draft: Draft): OutcomeOf<"CallJudged">["capability"] {
  const { use, role, mint, assessment } = call;
  if (!mint) return null;
  const { sequence } = draft;
  const [id, expiresAtMs] = [idOf("cap", sequence), draft.atMs + mint.ttlMs];
  const { rules: approvedRules, approvals } = consentOf(flow);
  const isSmall = call.arguments.ciphertext.length <= stateLimits.capabilityArgumentsBytesMax;
  const capability: Capability = {
    kind: "Capability",
    status: "unused",
    use,
    role,
    keyId: call.tokenKeyId,
    assessment,
    arguments: isSmall ? call.arguments : null,
    resource: mint.resource,
    approvedRules,
    approvals,
    sequence,
    expiresAtMs,
  };
  draft.put(id, capability, expiresAtMs);
  return { id, expiresAtMs };
}

/** A capability that is refused stays as it was. */
export function spendCapability(body: BodyOf<"CapabilityPresented">, draft: Draft, inForce: PolicyInForce): Outcome {
  const { id } = body;
  const capability = draft.read("Capability", id);
  const judgement =
    capability && capability.expiresAtMs > draft.atMs && body.refusal === null
      ? judge({ ...capability, assessment: body.assessment ?? capability.assessment }, draft, policyFor(body, inForce))
      : { refusal: body.refusal ?? "cap expired", flow: null };
  if ("kind" in judgement) return judgement;
  if (judgement.refusal !== null) {
    audited(draft, { action: "capability.use", target: id, detail: judgement.refusal, refused: true });
  } else if (capability) {
    end(id, capability, "spent", draft);
  }
  return { kind: "CapabilityJudged", id, use: capability?.use ?? null, ...judgement };
}

export function revokeCapability({ id, reason }: BodyOf<"CapabilityRevoked">, draft: Draft): Outcome {
  const capability = draft.read("Capability", id);
  if (!capability) return rejected("not_found", `Capability '${id}' is not known, or has expired`);
  const stranger = strangerTo(capability.use.agent, draft);
  if (stranger) return stranger;
  if (capability.status === "spent") return rejected("conflict", `Capability '${id}' has already been used`);
  if (capability.status === "revoked") return { kind: "NothingChanged" };
  end(id, capability, "revoked", draft);
  return audited(draft, { action: "capability.revoke", target: id, detail: reason });
}

function end(id: string, capability: Capability, status: keyof typeof ENDED, draft: Draft): void {
  draft.put(id, { ...capability, status, arguments: null }, capability.expiresAtMs);
}

function judge(capability: Capability, draft: Draft, policy: PolicyInForce): Judgement {
  const { status, keyId, use, role } = capability;
  if (status !== "unused") return { refusal: ENDED[status], flow: null };
  const revoked = tokenRevocation(use.instance, keyId, draft);
  if (revoked !== null) return { refusal: `cap revoked: ${revoked}`, flow: null };
  const denial = accessDenial({ use, role, agentHeader: null }, keyId, draft) ?? unreadablePolicy(policy);
  const judgement = denial ? { refusal: denial.message, flow: null } : judgeAgain(capability, draft, policy);
  return "refusal" in judgement && tenantMode(draft) === "monitor" ? { ...judgement, refusal: null } : judgement;
}

/** The session may have read more since the mint, and the policy may have changed. */
function judgeAgain(capability: Capability, draft: Draft, policy: PolicyInForce): Judgement {
  const { active, version } = policy;
  if (!active) return { refusal: null, flow: null };
  const { use, arguments: args, resource, assessment, approvedRules, approvals } = capability;
  if (!isMadeUnder(assessment, version)) {
    if (args) return assessmentNeeded([], { use, arguments: args, resource });
    return { refusal: "the policy has changed since this cap was minted: mint it again", flow: null };
  }
  const aimed = aim(use, assessment, active);
  if (aimed.rules.length === 0) return { refusal: null, flow: null };
  // The mint recorded the call as a read, and a call is never judged against itself.
  const isOtherRead = ({ sequence, count, evidence }: Fact): boolean =>
    sequence !== capability.sequence || count > 1 || evidence === "merged";
  const readings = heldBy(draft, holdersOf(use, policy), policy, isOtherRead);
  const flow = judgeAim(use, aimed, readings, active, draft);
  const isHeld = flow.effect === "pending_confirmation" && !covers({ rules: approvedRules, approvals }, flow);
  return { refusal: flow.effect === "block" || isHeld ? flow.message : null, flow };
}
