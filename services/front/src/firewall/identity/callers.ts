import type { IncomingHttpHeaders } from "node:http";
import { AGENT_TOKEN, type ClaimsOf } from "@headgate/tokens";
import { headerOf } from "../../http/headers.ts";
import type { Front } from "../../parts.ts";
import { BadAgentToken, Refusal } from "../../refusal.ts";
import { describeFlaw, verifyToken } from "./signing-keys.ts";
import { verifiedUser } from "./users.ts";

export type AgentToken = ClaimsOf<typeof AGENT_TOKEN>;

/** What a request proves about who is behind it, beyond its API key. */
export type Caller = { readonly token: AgentToken | null; readonly user: string | null };

/** The decider checks that neither its instance nor its key has been revoked. */
export async function agentTokenIn({ stream }: Front, headers: IncomingHttpHeaders): Promise<AgentToken> {
  const token = headerOf(headers, "x-agent-token");
  if (!token) throw new BadAgentToken("An agent token is required: send it in X-Agent-Token");
  const verified = await verifyToken(stream, AGENT_TOKEN, token);
  if (verified.kind === "flawed") throw new BadAgentToken(describeFlaw(verified.flaw, "agent token"));
  if (verified.kind === "expired") throw new BadAgentToken("agent token expired");
  return verified.claims;
}

export async function callerOf(front: Front, tenant: string, headers: IncomingHttpHeaders): Promise<Caller> {
  const token = headerOf(headers, "x-agent-token") ? await agentTokenIn(front, headers) : null;
  if (token && token.tenant_id !== tenant) throw new BadAgentToken("The agent token is another tenant's");
  return { token, user: await userBehind(front, tenant, token, headers) };
}

export async function userBehind(
  front: Front,
  tenant: string,
  token: AgentToken | null,
  headers: IncomingHttpHeaders,
): Promise<string | null> {
  const onBehalfOf = headerOf(headers, "x-on-behalf-of");
  const user = onBehalfOf ? await verifiedUser(front, tenant, onBehalfOf) : (token?.user_sub ?? null);
  if (token && token.user_sub !== user) throw new Refusal(401, "X-On-Behalf-Of and X-Agent-Token name different users");
  return user;
}
