/** Shield's routes that mint, verify and revoke a capability: a token that lets a tool server make one call, once. */
import { CLASSIFICATIONS } from "@headgate/policy";
import { CAPABILITY, paramsHash } from "@headgate/tokens";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { argumentsIn } from "../../firewall/arguments.ts";
import { resolveCaller } from "../../firewall/caller.ts";
import { type CheckedCall, checkCall } from "../../firewall/calls.ts";
import { spendCapability } from "../../firewall/capabilities.ts";
import type { Front } from "../../front.ts";
import {
  type Api,
  jsonObject,
  name,
  optionalText,
  reason,
  responses,
  seconds,
  sessionId,
  spec,
  text,
} from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { accepted, Refusal } from "../../refusal.ts";

const resource = text(limits.resourceCharsMax);

const mintSpec = spec(
  "Judge a call and, if it is allowed, issue a capability that the tool's server can verify once.",
  { access: "token", queue: "call", argumentFields: ["tool_params"] },
  {
    body: z.object({
      tool: name,
      resource,
      tool_params: jsonObject.nullish(),
      session_id: sessionId.nullish().describe("The default is the agent token's session."),
      approval_grant: optionalText(limits.tokenCharsMax),
      data_scope: optionalText(limits.nameCharsMax),
      scope_constraints: z.array(text(limits.nameCharsMax)).max(limits.scopeConstraintsMax).nullish(),
      clearance_max: z.enum(CLASSIFICATIONS).nullish(),
      ttl_seconds: z.int().min(1).max(limits.capabilitySecondsMax).nullish().describe("The default is 30."),
    }),
    response: responses(
      z.object({
        cap_token: z.string(),
        cap_id: z.string(),
        expires_in: z.int(),
        decision: z.object({ allowed: z.literal(true), tool: z.string(), resource: z.string() }),
      }),
    ),
  },
);

const VERIFIED_FIELDS = ["tool_params", "expected_params"] as const;

const verifySpec = spec(
  "Verify a capability and use it up. A refused one also gets status 200, with `valid` set to false.",
  { access: "anonymous", argumentFields: VERIFIED_FIELDS },
  {
    body: z.object({
      cap_token: text(limits.tokenCharsMax),
      expected_tool: name,
      expected_resource: resource.nullish(),
      tool_params: jsonObject
        .nullish()
        .describe("If given, these must be the arguments that the capability was issued for."),
      expected_params: jsonObject.nullish().describe("This is another name for `tool_params`."),
    }),
    response: responses(
      z.object({ valid: z.boolean(), claims: CAPABILITY.claims.nullable(), error: z.string().nullable() }),
    ),
  },
);

async function mint(front: Front, request: FastifyRequest, body: z.infer<typeof mintSpec.schema.body>) {
  const { tool, resource } = body;
  const expires_in = body.ttl_seconds ?? 30;
  const caller = await resolveCaller(front, request, { session: body.session_id, deciderChecksAgent: true });
  const { token, session } = caller;
  if (!token || session === null) throw new Error("a mint came with no agent token");
  const checked = await checkCall(front, caller, {
    tool,
    route: "",
    toolCallId: "",
    path: "cap_mint",
    arguments: argumentsIn(request, "tool_params", body.tool_params ?? {}),
    grant: body.approval_grant,
    mint: { resource, ttlMs: expires_in * 1000 },
  });
  const { capability } = checked;
  if (!capability) throw new Refusal(403, renderDenial(checked));
  const cap_token = await front.signer.sign(CAPABILITY, {
    cap_id: capability.id,
    tenant_id: token.tenant_id,
    agent_id: token.agent_id,
    agent_instance_id: token.agent_instance_id,
    user_sub: token.user_sub,
    session_id: session,
    tool,
    resource,
    params_hash: paramsHash(checked.canonical),
    scope: body.scope_constraints ?? [],
    data_scope: body.data_scope ?? null,
    clearance_max: body.clearance_max ?? "public",
    exp: Math.ceil(seconds(capability.expiresAtMs)),
  });
  return { cap_token, cap_id: capability.id, expires_in, decision: { allowed: true, tool, resource } } as const;
}

function renderDenial({ verdict: { denial, flow }, sequence }: CheckedCall): object {
  const reasons = [denial?.message ?? flow?.message];
  if (!flow?.request) return { error: "authz_denied", request_id: `decision-${sequence}`, reasons };
  const { id, requiredApprovals, expiresAtMs } = flow.request;
  const request = { request_id: id, required_approvals: requiredApprovals, expires_at: seconds(expiresAtMs) };
  return { reason: "approval_required", ...request, reasons };
}

async function verify(front: Front, request: FastifyRequest, body: z.infer<typeof verifySpec.schema.body>) {
  const result = await spendCapability(front, request.sender, {
    token: body.cap_token,
    tool: body.expected_tool,
    resource: body.expected_resource,
    arguments: VERIFIED_FIELDS.flatMap((field) => (body[field] ? [argumentsIn(request, field, body[field])] : [])),
  }).catch((error) => {
    if (error instanceof Refusal && error.statusCode === 503)
      return "cap could not be checked: no decision came in time";
    throw error;
  });
  return typeof result === "string"
    ? { valid: false, claims: null, error: result }
    : { valid: true, claims: result, error: null };
}

export function capabilityRoutes(api: Api, front: Front): void {
  // Shield's documentation and its router disagree on the prefix, so both are served.
  for (const prefix of ["/v1/shield/cap", "/v1/shield/auth/cap"]) {
    api.post(`${prefix}/mint`, mintSpec, (request) => mint(front, request, request.body));

    api.post(`${prefix}/verify`, verifySpec, (request) => verify(front, request, request.body));
  }

  const revokeSpec = spec("Revoke one capability.", "agent", {
    body: z.object({ cap_id: name, reason: reason.nullish() }),
    response: responses(z.object({ status: z.literal("revoked"), cap_id: z.string() })),
  });
  api.post("/v1/shield/cap/revoke", revokeSpec, async ({ sender, body: { cap_id, reason } }) => {
    accepted(await front.stream.submit(sender, { kind: "CapabilityRevoked", id: cap_id, reason: reason ?? "" }));
    return { status: "revoked", cap_id } as const;
  });
}
