/** Mints, spends and revokes capabilities, which are Shield's single-use tokens for one allowed call. */

import { isMadeUnder, type PolicyInForce, policyFor } from "@headgate/policy";
import type { BodyOf, Call, Fact, Flow, Outcome, OutcomeOf, StateOf } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { consentOf, covers } from "../approvals/quorum.ts";
import { authorize } from "../calls/access.ts";
import { judgeCall } from "../calls/judge.ts";
import { isAllowed, toFlow } from "../calls/verdict.ts";
import { idOf } from "../ids.ts";
import { stateLimits } from "../limits.ts";
import { readLineage } from "../lineage/labelled-facts.ts";
import { ownersOf } from "../lineage/owners.ts";
import { assessmentNeeded, type Draft, rejected } from "../state/draft.ts";
import { tenantMode } from "../state/in-force.ts";
import { rejectOtherAgent, tokenRevocation } from "./identities.ts";

type Capability = StateOf<"Capability">;
type Verification = Pick<OutcomeOf<"CapabilityJudged">, "refusal" | "flow"> | OutcomeOf<"AssessmentNeeded">;

const ENDED = { spent: "cap replay detected (nonce already used)", revoked: "cap revoked" };

/** Mints the capability that an allowed call asked for. Null if it asked for none. */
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

/** Verifies a capability and spends it. One that is refused stays as it was. */
export function spendCapability(body: BodyOf<"CapabilityPresented">, draft: Draft, inForce: PolicyInForce): Outcome {
  const { id } = body;
  const capability = draft.read("Capability", id);
  const result =
    capability && capability.expiresAtMs > draft.atMs && body.refusal === null
      ? verify({ ...capability, assessment: body.assessment ?? capability.assessment }, draft, policyFor(body, inForce))
      : { refusal: body.refusal ?? "cap expired", flow: null };
  if ("kind" in result) return result;
  if (result.refusal !== null) {
    audited(draft, { action: "capability.use", target: id, detail: result.refusal, refused: true });
  } else if (capability) {
    end(id, capability, "spent", draft);
  }
  return { kind: "CapabilityJudged", id, use: capability?.use ?? null, ...result };
}

export function revokeCapability({ id, reason }: BodyOf<"CapabilityRevoked">, draft: Draft): Outcome {
  const capability = draft.read("Capability", id);
  if (!capability) return rejected("not_found", `Capability '${id}' is not known, or has expired`);
  const rejection = rejectOtherAgent(capability.use.agent, draft);
  if (rejection) return rejection;
  if (capability.status === "spent") return rejected("conflict", `Capability '${id}' has already been used`);
  if (capability.status === "revoked") return { kind: "NothingChanged" };
  end(id, capability, "revoked", draft);
  return audited(draft, { action: "capability.revoke", target: id, detail: reason });
}

function end(id: string, capability: Capability, status: keyof typeof ENDED, draft: Draft): void {
  draft.put(id, { ...capability, status, arguments: null }, capability.expiresAtMs);
}

/** Judges the call again, because the session may have read more since the mint, or the policy may have changed. */
function verify(capability: Capability, draft: Draft, policy: PolicyInForce): Verification {
  const { status, keyId, use } = capability;
  if (status !== "unused") return { refusal: ENDED[status], flow: null };
  const revoked = tokenRevocation(use.instance, keyId, draft);
  if (revoked !== null) return { refusal: `cap revoked: ${revoked}`, flow: null };
  const mode = tenantMode(draft);
  const denial = authorize(capability, keyId, policy, draft);
  if (!denial && policy.active && !isMadeUnder(capability.assessment, policy.version)) {
    const { arguments: args, resource } = capability;
    if (args) return assessmentNeeded([], { use, arguments: args, resource });
    const refusal = "the policy has changed since this cap was minted: mint it again";
    return { refusal: mode === "enforce" ? refusal : null, flow: null };
  }
  // The mint recorded the call as a read, and a call is never judged against itself.
  const isOtherRead = ({ sequence, count, evidence }: Fact): boolean =>
    sequence !== capability.sequence || count > 1 || evidence === "merged";
  const lineage = () => readLineage(draft, ownersOf(use, policy), policy, isOtherRead);
  const judgement = judgeCall(capability, { policy, tenantMode: mode, denial, lineage }, draft);
  const { action, evaluation } = judgement;
  const consent = { rules: capability.approvedRules, approvals: capability.approvals };
  const isApproved = action === "require_approval" && evaluation !== null && covers(consent, evaluation);
  const refusal = isAllowed(judgement) || isApproved ? null : (denial?.message ?? evaluation?.message ?? "cap refused");
  return { refusal, flow: evaluation && toFlow(evaluation) };
}
