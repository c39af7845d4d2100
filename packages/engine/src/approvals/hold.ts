/** Holds a call that requires approval, and releases it once it has that. */

import { type Call, ENTRY_POINTS, type Request } from "@headgate/schemas";
import { blockedBecause } from "../calls/judge.ts";
import type { Evaluation } from "../calls/verdict.ts";
import { idOf } from "../ids.ts";
import { stateLimits } from "../limits.ts";
import type { Draft } from "../state/draft.ts";
import { covers, holdingViolations, quorumOf, ruleIdsOf } from "./quorum.ts";
import { saveRequest, statusAt } from "./requests.ts";
import { spend } from "./spend.ts";

/** Lets a call that requires approval through if it has one, and otherwise blocks it or holds it on a request. */
export function releaseOrHold(evaluation: Evaluation, call: Call, draft: Draft): Evaluation {
  if (call.resumes && covers(call.resumes, evaluation)) {
    return { ...evaluation, action: "allow", message: "Cross-app flow approved at an earlier round of this call" };
  }
  const isRepeated = ENTRY_POINTS[call.use.path].repeatsAfterApproval;
  return spend(evaluation, isRepeated ? withOwnApproval(call, draft) : call, draft) ?? hold(evaluation, call, draft);
}

/** A caller that has no place for a grant just repeats the call, so the call's own request serves as its proof. */
function withOwnApproval(call: Call, draft: Draft): Call {
  const request = latestRequest(call, draft);
  if (!request || statusAt(request, draft.atMs) !== "approved") return call;
  return {
    ...call,
    proof: { via: "approval_request", requestId: request.id, grantId: null, expiresAtMs: null, refusal: null },
  };
}

/**
 * Holds a call on an approval request. A retry gets the same request, and a call that was recently denied is blocked.
 */
function hold(evaluation: Evaluation, call: Call, draft: Draft): Evaluation {
  const earlier = latestRequest(call, draft);
  const blocked = (reason: string) => blockedBecause(reason, evaluation);

  if (earlier?.denial && draft.atMs < earlier.denial.atMs + lifetimeMs(earlier)) {
    const until = new Date(earlier.denial.atMs + lifetimeMs(earlier)).toISOString();
    return blocked(
      `Approval request ${earlier.id} was denied, and this call cannot be asked for again before ${until}.`,
    );
  }
  const isPending = earlier && statusAt(earlier, draft.atMs) === "pending";
  if (isPending && covers({ rules: ruleIdsOf(earlier), approvals: earlier.requiredApprovals }, evaluation)) {
    return waitingOn(earlier, evaluation);
  }
  const pending = draft.read("Backlog", call.use.agent)?.pending ?? 0;
  if (pending >= stateLimits.pendingRequestsPerAgentMax) {
    return blocked(`Agent '${call.use.agent}' has ${pending} approval requests pending, and can open no more.`);
  }
  const request = saveRequest(newRequest(evaluation, call, draft), draft);
  routeRetriesTo(request, draft);
  return waitingOn(request, evaluation);
}

/** Makes this the request that retries of its call will find. One call may have several requests. */
export function routeRetriesTo(request: Request, draft: Draft): void {
  // This covers the time for which a denial at the last moment would block the call.
  const untilMs = request.expiresAtMs + lifetimeMs(request);
  draft.put(keyOf(request.use, request.resourceDigest), { kind: "Hold", requestId: request.id }, untilMs);
}

/** The request that retries of this very call are routed to. */
function latestRequest({ use, mint }: Call, draft: Draft): Request | undefined {
  const id = draft.read("Hold", keyOf(use, mint?.resourceDigest ?? null))?.requestId;
  return id === undefined ? undefined : draft.read("Request", id);
}

function keyOf(use: Call["use"], resourceDigest: string | null): string {
  const { agent, session, user, instance, tool, route, argumentsDigest } = use;
  const minting = resourceDigest === null ? [] : [instance, resourceDigest];
  return JSON.stringify([agent, session, user, tool, route, argumentsDigest, ...minting]);
}

function lifetimeMs({ createdAtMs, expiresAtMs }: Request): number {
  return expiresAtMs - createdAtMs;
}

function newRequest(
  evaluation: Evaluation,
  { use, mint, workflow }: Call,
  { sequence, inputOffset, atMs }: Draft,
): Request {
  const violations = holdingViolations(evaluation);
  return {
    id: idOf("apr", sequence),
    sequence,
    inputOffset,
    use,
    resourceDigest: mint?.resourceDigest ?? null,
    workflow,
    destination: evaluation.destination,
    violations,
    requiredApprovals: quorumOf(violations),
    status: "pending",
    approvals: [],
    denial: null,
    createdAtMs: atMs,
    expiresAtMs: atMs + (violations[0]?.approvalTtlSeconds ?? 0) * 1000,
    approvedAtMs: null,
    consumedAtMs: null,
  };
}

function waitingOn({ id, requiredApprovals, expiresAtMs }: Request, evaluation: Evaluation): Evaluation {
  const message = `${evaluation.message}. Approval request ${id} is pending.`;
  return { ...evaluation, message, request: { id, requiredApprovals, expiresAtMs } };
}
