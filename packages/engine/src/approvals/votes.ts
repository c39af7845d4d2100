import type { BodyOf, NewKey, Outcome, Request, Vote } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { answerRetriesBy } from "./hold.ts";
import { personOf, votesAsItself } from "./quorum.ts";
import { saveRequest, statusAt } from "./requests.ts";

/** A vote that comes too late, or a second time, changes nothing. */
export function castVote({ requestId, approves, approver, reason }: BodyOf<"VoteCast">, draft: Draft): Outcome {
  const { key, atMs } = draft;
  const request = draft.read("Request", requestId);
  if (!key) return rejected("forbidden", "A vote needs one of the tenant's keys");
  // With the write gate off any key may vote, but one that is bound to an agent still sees no other's requests.
  if (!request || (key.agent !== null && key.agent !== request.use.agent)) return unknownRequest(requestId);
  const name = votesAsItself(key) ? key.name : approver;
  const vote = { approver: name, reason, keyId: key.id, keyScope: key.scope, atMs };
  const voted = approves ? withApproval(request, vote, key) : withDenial(request, vote);
  if (!voted) return { kind: "RequestReviewed", request: { ...request, status: statusAt(request, atMs) } };
  if (!approves) answerRetriesBy(voted, draft);
  const detail = reason === "" ? `by ${name}` : `by ${name}: ${reason}`;
  audited(draft, { action: approves ? "approval.approve" : "approval.deny", target: requestId, detail });
  return { kind: "RequestReviewed", request: saveRequest(voted, draft) };
}

function withApproval(request: Request, vote: Vote, key: NewKey): Request | null {
  // A person may change their name at the provider, and sign in again.
  const hasVoted = request.approvals.some(
    ({ approver, keyId }) => personOf(approver) === personOf(vote.approver) || (key.isPerson && keyId === key.id),
  );
  if (hasVoted || statusAt(request, vote.atMs) !== "pending") return null;
  const approvals = [...request.approvals, vote];
  if (approvals.length < request.requiredApprovals) return { ...request, approvals };
  return { ...request, approvals, status: "approved", approvedAtMs: vote.atMs };
}

/** One denial is enough, and it voids an approval that has not been used. */
function withDenial(request: Request, denial: Vote): Request | null {
  const status = statusAt(request, denial.atMs);
  return status === "pending" || status === "approved" ? { ...request, status: "denied", denial } : null;
}

/** Puts in the decision stream what time has already done. The log's clock counts, and not the sender's. */
export function expireRequest(requestId: string, draft: Draft): Outcome {
  const request = draft.read("Request", requestId);
  if (!request || statusAt(request, draft.atMs) === request.status) return { kind: "NothingChanged" };
  return { kind: "RequestReviewed", request: saveRequest({ ...request, status: "expired" }, draft) };
}

function unknownRequest(id: string): Outcome {
  return rejected("not_found", `Approval request '${id}' not found`);
}
