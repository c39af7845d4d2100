/** Spends an approval on the call that it was given for. */

import type { Call, Proof, Request } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import type { Evaluation } from "../calls/verdict.ts";
import type { Draft } from "../state/draft.ts";
import { countedApprovals, covers, ruleIdsOf } from "./quorum.ts";
import { saveRequest, statusAt } from "./requests.ts";

const OTHER_CALL = "Approval request does not match this tool execution";

/** The reasons for refusing a proof, each worded for a caller that shows a grant, and for one that names a request. */
const REFUSALS = {
  unknown: ["approval request not found", "Approval request not found"],
  agent: ["approval agent mismatch", OTHER_CALL],
  tool: ["approval tool mismatch", OTHER_CALL],
  session: ["approval session mismatch", OTHER_CALL],
  user: ["approval user mismatch", OTHER_CALL],
  resource: ["approval resource mismatch", OTHER_CALL],
  instance: ["approval instance mismatch", OTHER_CALL],
  arguments: ["approval params mismatch (arguments changed since approval)", "arguments changed since approval"],
  consumed: ["approval replay detected (nonce already used)", "Approval request is consumed"],
  denied: ["approval request was denied", "Approval request is denied"],
  pending: ["approval request is pending", "Approval request is pending"],
  expired: ["approval request expired", "Approval request expired"],
} as const;

/**
 * Lets a held call through on its proof, once, or blocks it. A grant and its request id spend the same request.
 * Null means that the call is still held: it has no proof, or the approvals that still count are too few for what
 * holds it now.
 */
export function spend(evaluation: Evaluation, call: Call, draft: Draft): Evaluation | null {
  const { proof } = call;
  if (!proof) return null;
  if (proof.refusal !== null) return refuse(evaluation, call, proof, proof.refusal, draft);
  if (proof.expiresAtMs !== null && proof.expiresAtMs <= draft.atMs) {
    return refuse(evaluation, call, proof, "approval grant expired", draft);
  }
  const isGrant = proof.via === "approval_grant";
  const request = draft.read("Request", proof.requestId);
  const status = request ? (mismatch(request, call) ?? statusAt(request, draft.atMs)) : "unknown";
  if (status !== "approved") return refuse(evaluation, call, proof, REFUSALS[status][isGrant ? 0 : 1], draft);
  if (!request) return null;
  const votes = countedApprovals(request, draft);
  if (!covers({ rules: ruleIdsOf(request), approvals: votes.length }, evaluation)) return null;

  saveRequest({ ...request, status: "consumed", consumedAtMs: draft.atMs }, draft);
  return {
    ...evaluation,
    action: "allow",
    message: isGrant
      ? "Cross-app flow approved by signed grant"
      : "Cross-app flow approved (approval request consumed)",
    approval: { via: proof.via, requestId: request.id, grantId: proof.grantId, votes },
  };
}

function mismatch({ use: approved, resourceDigest }: Request, { use, mint }: Call): keyof typeof REFUSALS | null {
  if (use.agent !== approved.agent) return "agent";
  if (use.tool !== approved.tool || use.route !== approved.route) return "tool";
  if (use.session !== approved.session) return "session";
  if (use.user !== approved.user) return "user";
  if ((mint?.resourceDigest ?? null) !== resourceDigest) return "resource";
  if (mint && use.instance !== approved.instance) return "instance";
  return use.argumentsDigest === approved.argumentsDigest ? null : "arguments";
}

function refuse(
  evaluation: Evaluation,
  { use }: Call,
  { via, requestId }: Proof,
  reason: string,
  draft: Draft,
): Evaluation {
  const detail = `${reason} (agent ${use.agent}, tool ${use.tool}, session ${use.session ?? "none"})`;
  audited(draft, { action: "approval.use", target: requestId, detail, refused: true });
  const what = via === "approval_grant" ? "approval grant" : "approval";
  return { ...evaluation, action: "block", message: `Cross-app flow ${what} rejected: ${reason}` };
}
