/** Counts the votes on approval requests, and expires those that get too few. */

import type { BodyOf, NewKey, Outcome, Request, Vote } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { routeRetriesTo } from "./hold.ts";
import { countedApprovals, personOf, votesAsItself } from "./quorum.ts";
import { isOpen, saveRequest, statusAt } from "./requests.ts";

/** Approves or denies a request. A vote that comes too late, or a second time, changes nothing. */
export function castVote({ requestId, approves, approver, reason }: BodyOf<"VoteCast">, draft: Draft): Outcome {
  const { key, atMs } = draft;
  const request = draft.read("Request", requestId);
  if (!key) return rejected("forbidden", "A vote needs one of the tenant's keys");
  // With the write gate off any key may vote, but one that is bound to an agent still sees no other's requests.
  if (!request || (key.agent !== null && key.agent !== request.use.agent)) return unknownRequest(requestId);
  const name = votesAsItself(key) ? key.name : approver;
  const refusal = approves ? whyVoteCannotCount(key, name, request, draft) : null;
  if (refusal !== null) return rejected("conflict", refusal);
  const vote = { approver: name, reason, keyId: key.id, keyScope: key.scope, atMs };
  const voted = approves ? withApproval(request, vote, draft) : withDenial(request, vote, draft);
  if (!voted) return { kind: "RequestReviewed", request: { ...request, status: statusAt(request, atMs) } };
  if (!approves) routeRetriesTo(voted, draft);
  const detail = reason === "" ? `by ${name}` : `by ${name}: ${reason}`;
  audited(draft, { action: approves ? "approval.approve" : "approval.deny", target: requestId, detail });
  return { kind: "RequestReviewed", request: saveRequest(voted, draft) };
}

/** Why this key cannot add to the quorum. Whoever holds one admin key can type any name, and can issue more keys. */
function whyVoteCannotCount(key: NewKey, name: string, request: Request, draft: Draft): string | null {
  const { id, requiredApprovals, approvals } = request;
  if (requiredApprovals === 1 || statusAt(request, draft.atMs) !== "pending") return null;
  const earlier = approvals.find(({ keyId }) => keyId === key.id);
  if (earlier) {
    // The same vote may be sent again. A person may have changed their name at the provider meanwhile.
    if (key.isPerson || personOf(earlier.approver) === personOf(name)) return null;
    return `This key has already approved ${id}, as ${earlier.approver}, and each approval needs a key of its own`;
  }
  if (existedBefore(request, key, draft)) return null;
  const needs = `${id} needs ${requiredApprovals} approvals`;
  return key.isPerson
    ? `${needs}, and the sign-in provider was saved after it opened, so only people who had signed in by then count`
    : `${needs}, so only keys that existed when it opened count, and this one is newer`;
}

/**
 * Whether a key is older than the request. A person's key is made at their first sign-in, but counts as being as old as
 * the provider that names them.
 */
function existedBefore(request: Request, { id, isPerson }: NewKey, draft: Draft): boolean {
  const provider = isPerson ? draft.read("SignInProvider") : undefined;
  if (provider && provider.sequence < request.sequence) return true;
  const stored = draft.read("ApiKey", id);
  if (!stored) return false;
  return stored.sequence === null ? stored.createdAtMs <= request.createdAtMs : stored.sequence < request.sequence;
}

function withApproval(request: Request, vote: Vote, draft: Draft): Request | null {
  const counted = countedApprovals(request, draft);
  const hasVoted = counted.some(
    ({ approver, keyId }) => keyId === vote.keyId || personOf(approver) === personOf(vote.approver),
  );
  if (hasVoted || statusAt(request, vote.atMs) !== "pending") return null;
  const approvals = [...counted, vote];
  if (approvals.length < request.requiredApprovals) return { ...request, approvals };
  return { ...request, approvals, status: "approved", approvedAtMs: vote.atMs };
}

/** One denial is enough. It also voids an unused approval, even one that has expired only by an unconfirmed clock. */
function withDenial(request: Request, denial: Vote, { confirmedMs }: Draft): Request | null {
  return isOpen(request.status) && request.expiresAtMs > confirmedMs ? { ...request, status: "denied", denial } : null;
}

/** Records that a request has expired. The log's clock counts, and not the sender's. */
export function expireRequest(requestId: string, draft: Draft): Outcome {
  const request = draft.read("Request", requestId);
  if (!request || statusAt(request, draft.atMs) === request.status) return { kind: "NothingChanged" };
  // The time is not confirmed yet, and the request would be open again if the clock were corrected.
  if (draft.confirmedMs < request.expiresAtMs && request.expiresAtMs <= draft.atMs) return { kind: "NothingChanged" };
  return { kind: "RequestReviewed", request: saveRequest({ ...request, status: "expired" }, draft) };
}

function unknownRequest(id: string): Outcome {
  return rejected("not_found", `Approval request '${id}' not found`);
}
