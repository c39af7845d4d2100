import { degradedVerdict, type Policies, policyAt, policyInForce, type TenantState } from "@headgate/engine";
import { eventPosting } from "@headgate/event-store";
import type { Call, EventId, GatewayVerdict, OutcomeOf, ToolUse, Verdict } from "@headgate/schemas";
import type { Front } from "../parts.ts";
import { OVERLOADED, outcomeOf, overloaded, Refusal } from "../refusal.ts";
import type { Reply, Sender } from "../stream/stream.ts";
import { type Arguments, assessArguments, sealArguments } from "./arguments.ts";

export type CallRequest = Pick<Call, "role" | "agentHeader" | "tokenKeyId" | "workflow" | "inputSources" | "proof"> & {
  readonly use: Omit<ToolUse, "argumentsDigest">;
  readonly arguments: Arguments;
  /** For a call that asks for a capability. */
  readonly mint?: { readonly resource: string; readonly ttlMs: number };
  readonly gateway?: Pick<Call, "run" | "resumes"> & { readonly pinnedVersion: number | null };
};

export type Checked = {
  readonly verdict: Verdict;
  readonly gatewayVerdict: GatewayVerdict | null;
  readonly degraded: boolean;
};

export const SPOOL_FULL = "No decision came in time, and this server has no room left to note what it lets through.";

/** The one path by which a call is judged, whichever door it came through. */
export async function checkCall(front: Front, sender: Sender, request: CallRequest): Promise<Checked> {
  const { metrics } = front;
  const startedAtMs = performance.now();
  const { call, reply } = await submitInTurn(front, sender, request);
  // If a backlog counted as an outage, a flood of calls would open the gate.
  if (reply.kind === "overloaded") throw overloaded(metrics, "decider_behind", 503, OVERLOADED);
  const checked =
    reply.kind === "outage"
      ? {
          verdict: answerAlone(front, sender, call, reply.id),
          degraded: true,
          gatewayVerdict: null,
        }
      : { ...outcomeOf(reply, "CallJudged"), degraded: false };
  metrics.countCheck(checked.verdict, startedAtMs);
  return checked;
}

type Submitted = { readonly call: Call; readonly canonical: Buffer; readonly reply: Reply };

export function submitInTurn(front: Front, sender: Sender, request: CallRequest): Promise<Submitted> {
  const { stream, sealer, settings } = front;
  const { tenant } = sender;
  const { use, mint, gateway } = request;
  const submit = async ({ needed, deadline }: Round): Promise<Submitted> => {
    const toRead = { use, arguments: request.arguments, resource: mint?.resource, swaps: needed?.swaps ?? [] };
    const policies = policiesOf(stream.control.of(tenant), gateway?.pinnedVersion ?? null);
    const { canonical, assessed } = await assessArguments(front, tenant, toRead, policies);
    const { sealed, digest } = sealArguments(sealer, tenant, canonical);
    const resource = mint && sealArguments(sealer, tenant, Buffer.from(JSON.stringify({ resource: mint.resource })));
    const call: Call = {
      use: { ...use, argumentsDigest: digest },
      role: request.role,
      agentHeader: request.agentHeader,
      tokenKeyId: request.tokenKeyId,
      workflow: request.workflow,
      inputSources: request.inputSources,
      arguments: sealed,
      assessment: assessed.assessment,
      flowControlOff: settings.flowControlOff,
      proof: request.proof,
      mint: mint && resource ? { resource: resource.sealed, resourceDigest: resource.digest, ttlMs: mint.ttlMs } : null,
      run: gateway?.run ?? null,
      resumes: gateway?.resumes ?? null,
      pinnedAssessment: assessed.pinnedAssessment,
      references: assessed.references,
      deadlineMs: deadline(),
    };
    return { call, canonical, reply: await stream.submit(sender, { kind: "CallRequested", call }) };
  };
  return stream.turns.call(tenant, () => submitUntilJudged(front, submit));
}

function policiesOf(state: TenantState, pinnedVersion: number | null): Policies {
  const policy = policyInForce(state);
  const isPinned = pinnedVersion !== null && pinnedVersion !== policy.version;
  return { policy, pinned: isPinned ? policyAt(state, pinnedVersion) : null };
}

/** `needed` is what the decider last asked for. `deadline` is called just before the event is sent. */
export type Round = { readonly needed: OutcomeOf<"AssessmentNeeded"> | null; readonly deadline: () => number | null };

const ROUNDS_MAX = 8;

/**
 * Sends a call again while the decider answers with no verdict. That happens when the policy has changed since the
 * arguments were read, and the decision that says so has by then brought this front up to date. It also happens when
 * the decider takes the deadline for past although this front still waits, so the next round names no deadline.
 */
export async function submitUntilJudged<Sent extends { readonly reply: Reply }>(
  { settings }: Front,
  submit: (round: Round) => Promise<Sent>,
): Promise<Sent> {
  let round: Round = { needed: null, deadline: () => Date.now() + settings.decisionTimeoutMs };
  for (let count = 0; count < ROUNDS_MAX; count++) {
    const sent = await submit(round);
    const outcome = sent.reply.kind === "decided" ? sent.reply.decision.outcome : null;
    if (outcome?.kind === "AssessmentNeeded") round = { ...round, needed: outcome };
    else if (outcome?.kind === "CallExpired") round = { ...round, deadline: () => null };
    else return sent;
  }
  throw new Refusal(503, "The policy changed each time that the call was read. Try again.");
}

function answerAlone(front: Front, sender: Sender, call: Call, supersedes: EventId): Verdict {
  const { stream, settings, metrics } = front;
  const reason = `no decision within ${settings.decisionTimeoutMs} ms`;
  const verdict = degradedVerdict(call, sender.keyId, stream.control.of(sender.tenant), reason);
  const body = { kind: "CallDegraded", call, supersedes, allowed: verdict.allowed, reason } as const;
  const isKept = stream.spool.keep([
    eventPosting(stream.topics, { metadata: stream.originFor(sender, "spool"), body }),
  ]);
  if (verdict.allowed && !isKept) throw overloaded(metrics, "spool_full", 503, SPOOL_FULL);
  metrics.degraded.inc();
  return verdict;
}
