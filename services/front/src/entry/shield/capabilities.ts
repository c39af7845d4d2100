import { policyInForce } from "@headgate/engine";
import { CLASSIFICATIONS } from "@headgate/policy";
import type { Assessment, OutcomeOf, Verdict } from "@headgate/schemas";
import { CAPABILITY, type ClaimsOf, paramsHash } from "@headgate/tokens";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { argumentsIn, assessArguments, canonicalize } from "../../firewall/arguments.ts";
import { submitInTurn, submitUntilJudged } from "../../firewall/calls.ts";
import { userBehind } from "../../firewall/identity/callers.ts";
import { grantProof } from "../../firewall/identity/proofs.ts";
import { describeFlaw, verifyToken } from "../../firewall/identity/signing-keys.ts";
import { nameIn } from "../../http/headers.ts";
import {
  type Api,
  answers,
  jsonObject,
  name,
  optionalText,
  reason,
  seconds,
  sessionId,
  text,
} from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import type { Front } from "../../parts.ts";
import { accepted, outcomeOf, Refusal } from "../../refusal.ts";

const resource = text(limits.resourceCharsMax);

const mintSchema = {
  summary: "Judge a call, and give a capability for it that its tool server can verify once",
  body: z.object({
    tool: name,
    resource,
    tool_params: jsonObject.nullish(),
    session_id: sessionId.nullish().describe("By default, the token's"),
    approval_grant: optionalText(limits.tokenCharsMax),
    data_scope: optionalText(limits.nameCharsMax),
    scope_constraints: z.array(text(limits.nameCharsMax)).max(limits.scopeConstraintsMax).nullish(),
    clearance_max: z.enum(CLASSIFICATIONS).nullish(),
    ttl_seconds: z.int().min(1).max(limits.capabilitySecondsMax).nullish().describe("30 by default"),
  }),
  response: answers(
    z.object({
      cap_token: z.string(),
      cap_id: z.string(),
      expires_in: z.int(),
      decision: z.object({ allowed: z.literal(true), tool: z.string(), resource: z.string() }),
    }),
  ),
};

const verifySchema = {
  summary: "Spend a capability. A refusal is 200 too, with `valid` false.",
  body: z.object({
    cap_token: text(limits.tokenCharsMax),
    expected_tool: name,
    expected_resource: resource.nullish(),
    tool_params: jsonObject.nullish().describe("If given, they must be those of the mint"),
    expected_params: jsonObject.nullish().describe("Another name for tool_params"),
  }),
  response: answers(
    z.object({ valid: z.boolean(), claims: CAPABILITY.claims.nullable(), error: z.string().nullable() }),
  ),
};

type Mint = FastifyRequest & { readonly body: z.infer<typeof mintSchema.body> };
type Verify = FastifyRequest & { readonly body: z.infer<typeof verifySchema.body> };

/** With no decision there is no capability, whatever the policy says of outages. */
async function mint(front: Front, { agentToken: token, sender, headers, body, argumentTexts }: Mint) {
  const { signer, metrics } = front;
  const { tenant_id, agent_id, agent_instance_id, user_sub } = token;
  const { tool, resource, approval_grant } = body;
  const [session_id, expires_in] = [body.session_id || token.session_id, body.ttl_seconds ?? 30];
  const user = await userBehind(front, tenant_id, token, headers);
  const who = { agent: agent_id, session: session_id, keySession: null, user, instance: agent_instance_id };
  const args = argumentsIn("tool_params", body.tool_params ?? {}, argumentTexts);
  const startedAtMs = performance.now();
  const { reply, canonical } = await submitInTurn(front, sender, {
    use: { ...who, tool, route: "", toolCallId: "", path: "cap_mint" },
    arguments: args,
    role: token.user_role ?? nameIn(headers, "x-user-role"),
    agentHeader: nameIn(headers, "x-agent-key"),
    tokenKeyId: token.key_id,
    workflow: "",
    inputSources: [],
    proof: approval_grant ? await grantProof(front, tenant_id, approval_grant) : null,
    mint: { resource, ttlMs: expires_in * 1000 },
  });
  if (reply.kind === "overloaded") metrics.countOverload("decider_behind");
  const { verdict, capability } = outcomeOf(reply, "CallJudged");
  metrics.countCheck(verdict, startedAtMs);
  if (!capability) throw new Refusal(403, whyNot(verdict, accepted(reply).sequence));
  const cap_token = await signer.sign(CAPABILITY, {
    cap_id: capability.id,
    tenant_id,
    agent_id,
    agent_instance_id,
    user_sub,
    session_id,
    tool,
    resource,
    params_hash: paramsHash(canonical),
    scope: body.scope_constraints ?? [],
    data_scope: body.data_scope ?? null,
    clearance_max: body.clearance_max ?? "public",
    exp: Math.ceil(seconds(capability.expiresAtMs)),
  });
  return { cap_token, cap_id: capability.id, expires_in, decision: { allowed: true, tool, resource } } as const;
}

function whyNot({ denial, flow }: Verdict, sequence: number): object {
  const reasons = [denial?.message ?? flow?.message];
  if (!flow?.request) return { error: "authz_denied", request_id: `decision-${sequence}`, reasons };
  const { id, requiredApprovals, expiresAtMs } = flow.request;
  const request = { request_id: id, required_approvals: requiredApprovals, expires_at: seconds(expiresAtMs) };
  return { reason: "approval_required", ...request, reasons };
}

/** The claims of a capability that is now spent, or why it is refused. */
async function spend(front: Front, request: Verify): Promise<ClaimsOf<typeof CAPABILITY> | string> {
  const { stream, settings } = front;
  const verified = await verifyToken(stream, CAPABILITY, request.body.cap_token.trim());
  if (verified.kind === "flawed") return describeFlaw(verified.flaw, "cap");
  if (verified.kind === "expired") return "cap expired";
  const { claims } = verified;
  const sender = { ...request.sender, tenant: claims.tenant_id };
  const refusal = await mismatch(front, claims, request);
  const presented = { kind: "CapabilityPresented", id: claims.cap_id, refusal } as const;
  const { reply } = await submitUntilJudged(front, async ({ needed, deadline }) => {
    const assessment = needed?.capability ? await assessAgain(front, sender.tenant, needed.capability) : null;
    const body = { ...presented, flowControlOff: settings.flowControlOff, assessment, deadlineMs: deadline() };
    return { reply: await stream.submit(sender, body) };
  });
  return outcomeOf(reply, "CapabilityJudged").refusal ?? claims;
}

/** Reads a capability's arguments under a policy that was saved after its mint. */
async function assessAgain(
  front: Front,
  tenant: string,
  minted: NonNullable<OutcomeOf<"AssessmentNeeded">["capability"]>,
): Promise<Assessment | null> {
  const { sealer, stream } = front;
  const args = { member: "tool_params", sent: sealer.open(tenant, minted.arguments).toString() };
  const resource = String(JSON.parse(sealer.open(tenant, minted.resource).toString()).resource);
  const policies = { policy: policyInForce(stream.control.of(tenant)), pinned: null };
  const call = { use: minted.use, arguments: args, resource, swaps: [] };
  return (await assessArguments(front, tenant, call, policies)).assessed.assessment;
}

async function mismatch(
  front: Front,
  { tenant_id, tool, resource, params_hash }: ClaimsOf<typeof CAPABILITY>,
  { body, argumentTexts }: Verify,
): Promise<string | null> {
  if (body.expected_tool !== tool) return "cap tool mismatch";
  if ((body.expected_resource ?? resource) !== resource) return "cap resource mismatch";
  for (const member of ["tool_params", "expected_params"] as const) {
    const values = body[member];
    const canonical = values && (await canonicalize(front, tenant_id, argumentsIn(member, values, argumentTexts)));
    if (canonical && paramsHash(canonical) !== params_hash)
      return "cap params mismatch (arguments changed since the mint)";
  }
  return null;
}

export function capabilityRoutes(api: Api, front: Front): void {
  // Shield's page and its router disagree on the prefix.
  for (const prefix of ["/v1/shield/cap", "/v1/shield/auth/cap"]) {
    api.post(
      `${prefix}/mint`,
      { schema: mintSchema, config: { access: "token", carries: "call", hasArguments: true } },
      (request) => mint(front, request),
    );

    api.post(
      `${prefix}/verify`,
      { schema: verifySchema, config: { access: "holder", hasArguments: true } },
      async (request) => {
        const result = await spend(front, request).catch((error) => {
          if (error instanceof Refusal && error.statusCode === 503)
            return "cap could not be checked: no decision came in time";
          throw error;
        });
        return typeof result === "string"
          ? { valid: false, claims: null, error: result }
          : { valid: true, claims: result, error: null };
      },
    );
  }

  api.post(
    "/v1/shield/cap/revoke",
    {
      schema: {
        summary: "Revoke one capability",
        body: z.object({ cap_id: name, reason: reason.nullish() }),
        response: answers(z.object({ status: z.literal("revoked"), cap_id: z.string() })),
      },
      config: { access: "agent" },
    },
    async ({ sender, body: { cap_id, reason } }) => {
      accepted(await front.stream.submit(sender, { kind: "CapabilityRevoked", id: cap_id, reason: reason ?? "" }));
      return { status: "revoked", cap_id } as const;
    },
  );
}
