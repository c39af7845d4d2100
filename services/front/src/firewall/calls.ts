/** Checks a tool call: assesses its arguments, appends it to the log, and waits for the decider's verdict. */
import { degradedVerdict } from "@headgate/engine/state";
import type { Call, Consent, OutcomeOf, Proof, Swap } from "@headgate/schemas";
import { GRANT } from "@headgate/tokens";
import type { Front } from "../front.ts";
import { describeFlaw, verifyToken } from "../http/credentials/signed-tokens.ts";
import { accepted, outcomeOf, Refusal } from "../refusal.ts";
import type { Reply } from "../stream/pending-replies.ts";
import type { Arguments } from "./argument-reading.ts";
import { assessArguments, sealArguments } from "./arguments.ts";
import { type Caller, type ToolRequest, toolUseOf } from "./caller.ts";
import { recordDegraded, refuseIfOverloaded } from "./outage.ts";
import { policiesFor } from "./permissions.ts";

const ATTEMPTS_MAX = 8;

/** A call as an entry point hands it to the firewall. */
type CallRequest = ToolRequest & {
  readonly arguments: Arguments;
  /** The workflow and the input sources are only recorded. A run's workflow is the purpose of its mandate. */
  readonly workflow?: string | null | undefined;
  readonly inputSources?: readonly string[] | null | undefined;
  /** A call that was held shows its approval by a signed grant, or else by the id of the approval request. */
  readonly grant?: string | null | undefined;
  readonly approvalRequestId?: string | null | undefined;
  /** The approval that an earlier round of this call was given, if the call is resumed with input from the client. */
  readonly resumes?: Consent | null;
  /** Set if the call asks for a capability. */
  readonly mint?: { readonly resource: string; readonly ttlMs: number };
};

/** The result of checking a call. */
export type CheckedCall = Pick<OutcomeOf<"CallJudged">, "verdict" | "gatewayVerdict" | "capability"> & {
  /** True if no decision came in time, and this front answered by itself. */
  readonly degraded: boolean;
  /** The sequence number of the decision, if there is one. */
  readonly sequence: number | null;
  /** The arguments that were judged, in canonical form. */
  readonly canonical: Buffer;
};

/** Judges a call, whichever entry point it came through. */
export async function checkCall(front: Front, caller: Caller, request: CallRequest): Promise<CheckedCall> {
  const { stream, settings, metrics } = front;
  const { sender } = caller;
  const { grant, approvalRequestId } = request;
  const proof = grant ? await verifyGrant(front, sender.tenant, grant) : proofOfRequest(approvalRequestId);
  const startedAtMs = performance.now();
  const { call, canonical, reply } = await stream.backpressure.runCall(sender.tenant, () =>
    submitUntilJudged(front, async ({ needed, deadline }) => {
      const { call, canonical } = await buildCall(front, caller, request, proof, needed?.swaps ?? [], deadline);
      return { call, canonical, reply: await stream.submit(sender, { kind: "CallRequested", call }) };
    }),
  );
  refuseIfOverloaded(front, reply);

  // Only the decider can mint a capability, so in an outage a mint is refused, whatever the policy says.
  if (reply.kind === "decided" || request.mint) {
    const { verdict, gatewayVerdict, capability } = outcomeOf(reply, "CallJudged");
    metrics.countCheck(verdict, startedAtMs);
    return { verdict, gatewayVerdict, capability, degraded: false, sequence: accepted(reply).sequence, canonical };
  }
  const reason = `no decision within ${settings.decisionTimeoutMs} ms`;
  const verdict = degradedVerdict(call, sender.keyId, stream.control.of(sender.tenant), reason);
  recordDegraded(front, sender, { kind: "CallDegraded", call, supersedes: reply.id, allowed: verdict.allowed, reason });
  metrics.countCheck(verdict, startedAtMs);
  return { verdict, gatewayVerdict: null, capability: null, degraded: true, sequence: null, canonical };
}

/** Builds the call that the log stores, with its arguments assessed under the present policies and then sealed. */
async function buildCall(
  front: Front,
  caller: Caller,
  request: CallRequest,
  proof: Proof | null,
  swaps: readonly Swap[],
  deadline: Attempt["deadline"],
): Promise<{ readonly call: Call; readonly canonical: Buffer }> {
  const { sealer, settings } = front;
  const { tenant } = caller.sender;
  const { mint } = request;
  const use = toolUseOf(caller, request, null);
  const toAssess = { use, arguments: request.arguments, resource: mint?.resource };
  const { canonical, assessed } = await assessArguments(front, tenant, toAssess, swaps, policiesFor(front, caller));
  const { sealed, digest } = sealArguments(sealer, tenant, canonical);
  const resource = mint && sealArguments(sealer, tenant, Buffer.from(JSON.stringify({ resource: mint.resource })));
  const call: Call = {
    use: { ...use, argumentsDigest: digest },
    role: caller.role,
    agentHeader: caller.agentHeader,
    tokenKeyId: caller.token?.key_id ?? null,
    workflow: caller.run?.mandate.terms.purpose ?? request.workflow ?? "",
    inputSources: request.inputSources ?? [],
    arguments: sealed,
    assessment: assessed.assessment,
    flowControlOff: settings.flowControlOff,
    proof,
    mint: mint && resource ? { resource: resource.sealed, resourceDigest: resource.digest, ttlMs: mint.ttlMs } : null,
    run: caller.run?.proof ?? null,
    resumes: request.resumes ?? null,
    pinnedAssessment: assessed.pinnedAssessment,
    references: assessed.references,
    deadlineMs: deadline(),
  };
  return { call, canonical };
}

/** One attempt to get a verdict. `needed` is what the decider last asked for. Call `deadline` just before sending. */
type Attempt = { readonly needed: OutcomeOf<"AssessmentNeeded"> | null; readonly deadline: () => number | null };

/**
 * Sends an event again for as long as the decider answers with no verdict. That happens when the policy has changed
 * since the arguments were assessed, and the decision that says so has by then brought this front up to date. It also
 * happens when the decider thinks that the deadline has passed although this front still waits, so the next attempt
 * names no deadline.
 */
export async function submitUntilJudged<Sent extends { readonly reply: Reply }>(
  { settings }: Front,
  submit: (attempt: Attempt) => Promise<Sent>,
): Promise<Sent> {
  let attempt: Attempt = { needed: null, deadline: () => Date.now() + settings.decisionTimeoutMs };
  for (let count = 0; count < ATTEMPTS_MAX; count++) {
    const sent = await submit(attempt);
    const outcome = sent.reply.kind === "decided" ? sent.reply.decision.outcome : null;
    if (outcome?.kind === "AssessmentNeeded") attempt = { ...attempt, needed: outcome };
    else if (outcome?.kind === "CallExpired") attempt = { ...attempt, deadline: () => null };
    else return sent;
  }
  throw new Refusal(503, "The policy changed each time that the call was read. Try again.");
}

function proofOfRequest(requestId: string | null | undefined): Proof | null {
  return requestId ? { via: "approval_request", requestId, grantId: null, expiresAtMs: null, refusal: null } : null;
}

/** A bad grant still goes to the decider: it matters only if the call is held, and its refusal must be on record. */
async function verifyGrant({ stream }: Front, tenant: string, grant: string): Promise<Proof> {
  const empty = { via: "approval_grant", requestId: "", grantId: null, expiresAtMs: null } as const;
  const verified = await verifyToken(stream, GRANT, grant.trim());
  if (verified.kind === "flawed") return { ...empty, refusal: describeFlaw(verified.flaw, "approval grant") };
  const { tenant_id, request_id, jti, exp } = verified.claims;
  if (tenant_id !== tenant) return { ...empty, refusal: "approval tenant mismatch" };
  // The log's clock says whether it has expired, so that a replay says the same.
  return { ...empty, requestId: request_id, grantId: jti, expiresAtMs: exp * 1000, refusal: null };
}
