/** Shield's routes that issue and revoke agent tokens, and the route that publishes the keys that sign them. */

import { clock } from "@headgate/clock";
import { NO_TENANT } from "@headgate/event-store";
import { AGENT_TOKEN, publicJwk } from "@headgate/tokens";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, name, optionalText, reason, responses, sessionId, spec } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { accepted, outcomeOf, Refusal } from "../../refusal.ts";
import { tenantId } from "../../settings.ts";
import type { Sender } from "../../stream/stream.ts";

const AGENT_AUTH = "/v1/tenant/me/agent-auth";
const summary = "Issue a token that ties an agent to a user and a session.";

const tokenRequest = z.object({
  user_sub: name,
  agent_id: name,
  agent_instance_id: name,
  session_id: sessionId.min(1),
  user_role: optionalText(limits.nameCharsMax).describe("If set, this overrides the role that a call names."),
  build_hash: optionalText(limits.nameCharsMax),
  model_version: optionalText(limits.nameCharsMax),
  parent_agent_id: optionalText(limits.nameCharsMax),
  ttl_seconds: z.int().min(1).max(limits.agentTokenSecondsMax).nullish().describe("The default is 600."),
});

const response = responses(z.object({ agent_token: z.string(), expires_in: z.int() }));

async function issue({ stream, signer }: Front, sender: Sender, body: z.infer<typeof tokenRequest>) {
  const { user_sub, agent_id, agent_instance_id, session_id } = body;
  const [user_role, expires_in] = [body.user_role || null, body.ttl_seconds ?? 600];
  const token = { agent: agent_id, instance: agent_instance_id, user: user_sub, session: session_id, role: user_role };
  outcomeOf(await stream.submit(sender, { kind: "AgentTokenRequested", token }), "AgentTokenIssued");
  const agent_token = await signer.sign(AGENT_TOKEN, {
    tenant_id: sender.tenant,
    key_id: sender.keyId,
    user_sub,
    user_role,
    agent_id,
    agent_instance_id,
    session_id,
    build_hash: body.build_hash ?? "",
    model_version: body.model_version ?? "",
    parent_agent_id: body.parent_agent_id ?? null,
    exp: Math.ceil(clock.nowMs() / 1000) + expires_in,
  });
  return { agent_token, expires_in };
}

export function agentTokenRoutes(api: Api, front: Front): void {
  const { stream } = front;
  const issueSpec = spec(summary, "harness", { body: tokenRequest, response });
  api.post(`${AGENT_AUTH}/agent-token`, issueSpec, ({ sender, body }) => issue(front, sender, body));

  const operatorSpec = spec(summary, "operator", { body: tokenRequest.extend({ tenant_id: tenantId }), response });
  api.post("/v1/shield/auth/agent-token", operatorSpec, async ({ sender, body }) => {
    const tenant = body.tenant_id;
    if (!stream.control.of(tenant).read("Tenant")) throw new Refusal(404, `Tenant '${tenant}' not found`);
    return issue(front, { ...sender, tenant }, body);
  });

  const revokeSpec = spec("Revoke all the tokens and capabilities of one agent instance.", "agent", {
    body: z.object({ agent_instance_id: name, reason: reason.nullish() }),
    response: responses(z.object({ status: z.literal("revoked"), agent_instance_id: z.string() })),
  });
  api.post(`${AGENT_AUTH}/revoke`, revokeSpec, async ({ sender, body: { agent_instance_id, reason } }) => {
    accepted(
      await stream.submit(sender, { kind: "InstanceRevoked", instance: agent_instance_id, reason: reason ?? "" }),
    );
    return { status: "revoked", agent_instance_id } as const;
  });

  const keySet = responses(z.object({ keys: z.array(z.record(z.string(), z.string())) }));
  const keysSpec = spec("Get the public keys for grants, agent tokens and capabilities.", "public", {
    response: keySet,
  });
  api.get("/.well-known/jwks.json", keysSpec, async () => {
    // In an outage, the keys that are known are still worth having.
    await stream.catchUp(NO_TENANT);
    return { keys: stream.control.list(NO_TENANT, "SigningKey").map(publicJwk) };
  });
}
