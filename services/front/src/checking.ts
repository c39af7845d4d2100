import { assess, type Contents, degradedVerdict } from "@headgate/engine";
import { eventPosting } from "@headgate/history";
import type { Call, EventId, Passage, ToolUse, Verdict } from "@headgate/schemas";
import { type Arguments, sealArguments } from "./arguments.ts";
import type { Front } from "./parts.ts";
import { OVERLOADED, outcomeOf, overloaded } from "./refusal.ts";
import type { Reply, Sender } from "./stream/stream.ts";

export type CallRequest = Pick<Call, "role" | "agentHeader" | "tokenKeyId" | "workflow" | "inputSources" | "proof"> & {
  readonly use: Omit<ToolUse, "argumentsDigest">;
  readonly arguments: Arguments;
  /** For a call that asks for a capability. */
  readonly mint?: { readonly resource: string; readonly ttlMs: number };
  readonly gateway?: Pick<Call, "run" | "resumes">;
};

export type Checked = { readonly verdict: Verdict; readonly passage: Passage | null; readonly degraded: boolean };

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
          verdict: answerAlone(front, sender, call, contentsOf(front, sender.tenant, request), reply.id),
          degraded: true,
          passage: null,
        }
      : { ...outcomeOf(reply, "CallJudged"), degraded: false };
  metrics.countCheck(checked.verdict, startedAtMs);
  return checked;
}

export function submitInTurn(
  front: Front,
  sender: Sender,
  request: CallRequest,
): Promise<{ call: Call; reply: Reply }> {
  return front.stream.turns.call(sender.tenant, async () => {
    const call = callOf(front, sender.tenant, request);
    return { call, reply: await front.stream.submit(sender, { kind: "CallRequested", call }) };
  });
}

function contentsOf(
  { sealer }: Pick<Front, "sealer">,
  tenant: string,
  { arguments: { values }, mint }: CallRequest,
): Contents {
  return {
    arguments: () => values,
    resource: () => mint?.resource,
    fingerprint: (scope) => sealer.fingerprint(tenant, scope),
  };
}

function callOf({ stream, sealer, settings, logger }: Front, tenant: string, request: CallRequest): Call {
  const { role, agentHeader, tokenKeyId, workflow, inputSources, proof, mint } = request;
  const { sealed, digest } = sealArguments(sealer, tenant, request.arguments.canonical);
  const resource = mint && sealArguments(sealer, tenant, Buffer.from(JSON.stringify({ resource: mint.resource })));
  const use = { ...request.use, argumentsDigest: digest };
  let assessment: Call["assessment"] = null;
  try {
    assessment = assess(use, contentsOf({ sealer }, tenant, request), stream.control.of(tenant));
  } catch (err) {
    logger.error({ err, tenant }, "the engine failed on a call, which is left to the decider");
  }
  return {
    use,
    role,
    agentHeader,
    tokenKeyId,
    workflow,
    inputSources,
    arguments: sealed,
    assessment,
    flowControlOff: settings.flowControlOff,
    proof,
    run: request.gateway?.run ?? null,
    resumes: request.gateway?.resumes ?? null,
    mint: mint && resource ? { resource: resource.sealed, resourceDigest: resource.digest, ttlMs: mint.ttlMs } : null,
  };
}

function answerAlone(front: Front, sender: Sender, call: Call, contents: Contents, supersedes: EventId): Verdict {
  const { stream, settings, metrics } = front;
  const reason = `no decision within ${settings.decisionTimeoutMs} ms`;
  const verdict = degradedVerdict(call, contents, sender.keyId, stream.control.of(sender.tenant), reason);
  const body = { kind: "CallDegraded", call, supersedes, allowed: verdict.allowed, reason } as const;
  const isKept = stream.spool.keep([eventPosting(stream.topics, { origin: stream.originFor(sender, "spool"), body })]);
  if (verdict.allowed && !isKept) throw overloaded(metrics, "spool_full", 503, SPOOL_FULL);
  metrics.degraded.inc();
  return verdict;
}
