import type { Call, Flow, Request } from "@headgate/schemas";
import { idOf } from "../ids.ts";
import { stateLimits } from "../limits.ts";
import type { Draft } from "../state/draft.ts";
import { covers, holdingViolations, quorumOf, ruleIdsOf } from "./quorum.ts";
import { saveRequest, statusAt } from "./requests.ts";

/** Gives a held call its request. A retry gets the same one, and a call that was denied a short while ago gets none. */
export function hold(flow: Flow, call: Call, draft: Draft): Flow {
  const earlier = latestRequest(call, draft);
  const blocked = (why: string): Flow => ({ ...flow, effect: "block", message: `${flow.message}. ${why}` });

  if (earlier?.denial && draft.atMs < earlier.denial.atMs + lifetimeMs(earlier)) {
    const until = new Date(earlier.denial.atMs + lifetimeMs(earlier)).toISOString();
    return blocked(
      `Approval request ${earlier.id} was denied, and this call cannot be asked for again before ${until}.`,
    );
  }
  const isPending = earlier && statusAt(earlier, draft.atMs) === "pending";
  if (isPending && covers({ rules: ruleIdsOf(earlier), approvals: earlier.requiredApprovals }, flow)) {
    return waitingOn(earlier, flow);
  }
  const pending = draft.read("Backlog", call.use.agent)?.pending ?? 0;
  if (pending >= stateLimits.pendingRequestsPerAgentMax) {
    return blocked(`Agent '${call.use.agent}' has ${pending} approval requests pending, and can open no more.`);
  }
  const request = saveRequest(newRequest(flow, call, draft), draft);
  answerRetriesBy(request, draft);
  return waitingOn(request, flow);
}

/** One call may have several requests. This is the one that its retries will meet. */
export function answerRetriesBy(request: Request, draft: Draft): void {
  // Long enough for the quiet that follows a denial at the last moment.
  const untilMs = request.expiresAtMs + lifetimeMs(request);
  draft.put(keyOf(request.use, request.resourceDigest), { kind: "Hold", requestId: request.id }, untilMs);
}

/** The request that this very call's retries meet. */
export function latestRequest({ use, mint }: Call, draft: Draft): Request | undefined {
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

function newRequest(flow: Flow, { use, mint, workflow }: Call, { sequence, inputOffset, atMs }: Draft): Request {
  const violations = holdingViolations(flow);
  return {
    id: idOf("apr", sequence),
    sequence,
    inputOffset,
    use,
    resourceDigest: mint?.resourceDigest ?? null,
    workflow,
    destination: flow.destination,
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

function waitingOn({ id, requiredApprovals, expiresAtMs }: Request, flow: Flow): Flow {
  const message = `${flow.message}. Approval request ${id} is pending.`;
  return { ...flow, message, request: { id, requiredApprovals, expiresAtMs } };
}
