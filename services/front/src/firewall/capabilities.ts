/** Spends a capability for the tool server that presents it. The decider judges the capability's call once more. */
import { policyInForce } from "@headgate/engine/state";
import type { Assessment, OutcomeOf } from "@headgate/schemas";
import { CAPABILITY, type ClaimsOf, paramsHash } from "@headgate/tokens";
import type { Front } from "../front.ts";
import { describeFlaw, verifyToken } from "../http/credentials/signed-tokens.ts";
import { outcomeOf } from "../refusal.ts";
import type { Sender } from "../stream/stream.ts";
import type { Arguments } from "./argument-reading.ts";
import { assessArguments, canonicalize, openJson } from "./arguments.ts";
import { submitUntilJudged } from "./calls.ts";

type CapabilityClaims = ClaimsOf<typeof CAPABILITY>;

/** A capability, and the call that the tool server is about to make with it. */
type SpendRequest = {
  readonly token: string;
  readonly tool: string;
  readonly resource: string | null | undefined;
  /** Each of these must equal the arguments of the mint. */
  readonly arguments: readonly Arguments[];
};

/** Gives the claims of a capability that is now spent, or the reason why it is refused. */
export async function spendCapability(
  front: Front,
  anonymous: Sender,
  request: SpendRequest,
): Promise<CapabilityClaims | string> {
  const { stream, settings } = front;
  const verified = await verifyToken(stream, CAPABILITY, request.token.trim());
  if (verified.kind === "flawed") return describeFlaw(verified.flaw, "cap");
  if (verified.kind === "expired") return "cap expired";
  const { claims } = verified;
  const sender = { ...anonymous, tenant: claims.tenant_id };
  const refusal = await findMismatch(front, claims, request);
  const presented = { kind: "CapabilityPresented", id: claims.cap_id, refusal } as const;
  const { reply } = await submitUntilJudged(front, async ({ needed, deadline }) => {
    const assessment = needed?.capability ? await assessAgain(front, sender.tenant, needed.capability) : null;
    const body = { ...presented, flowControlOff: settings.flowControlOff, assessment, deadlineMs: deadline() };
    return { reply: await stream.submit(sender, body) };
  });
  return outcomeOf(reply, "CapabilityJudged").refusal ?? claims;
}

async function findMismatch(front: Front, claims: CapabilityClaims, request: SpendRequest): Promise<string | null> {
  if (request.tool !== claims.tool) return "cap tool mismatch";
  if ((request.resource ?? claims.resource) !== claims.resource) return "cap resource mismatch";
  for (const args of request.arguments) {
    const { canonical } = await canonicalize(front, claims.tenant_id, args);
    if (paramsHash(canonical) !== claims.params_hash) return "cap params mismatch (arguments changed since the mint)";
  }
  return null;
}

/** Assesses a capability's arguments under a policy that was saved after its mint. */
async function assessAgain(
  front: Front,
  tenant: string,
  minted: NonNullable<OutcomeOf<"AssessmentNeeded">["capability"]>,
): Promise<Assessment | null> {
  const { sealer, stream } = front;
  const args = { field: "arguments", sent: sealer.open(tenant, minted.arguments).toString() };
  const call = {
    use: minted.use,
    arguments: args,
    resource: String(openJson(sealer, tenant, minted.resource).resource),
  };
  const policies = { policy: policyInForce(stream.control.of(tenant)), pinned: null };
  return (await assessArguments(front, tenant, call, [], policies)).assessed.assessment;
}
