/** Works out who is behind a request: the agent, the session, the user and the role. Every entry point starts here. */
import { sessionOfKey, sessionOfMandate } from "@headgate/engine/state";
import type { OutcomeOf, RunProof, ToolUse } from "@headgate/schemas";
import type { FastifyRequest } from "fastify";
import type { Front } from "../front.ts";
import { type AgentToken, verifyAgentToken } from "../http/credentials/signed-tokens.ts";
import { headerOf, nameIn } from "../http/headers.ts";
import { BadAgentToken, outcomeOf, Refusal } from "../refusal.ts";
import type { Sender } from "../stream/stream.ts";
import { verifiedUser } from "./users.ts";

/** A run and its mandate as the decider reported them, with the proof that the caller has the run's token. */
export type InspectedRun = OutcomeOf<"RunShown"> & { readonly proof: RunProof };

/** Who is making a call, or reporting an output or a prompt. */
export type Caller = Pick<ToolUse, "agent" | "session" | "keySession" | "user"> & {
  readonly sender: Sender;
  readonly role: string | null;
  /** The X-Agent-Key header. The decider blocks a call whose agent differs from it. */
  readonly agentHeader: string | null;
  readonly token: AgentToken | null;
  readonly run: InspectedRun | null;
};

/** What an entry point has read about the caller in the request itself, and how it treats what is missing. */
type CallerClaims = {
  readonly agent?: string | null | undefined;
  readonly session?: string | null | undefined;
  readonly role?: string | null | undefined;
  /** The agent if nothing names one. Without it, such a request is refused. */
  readonly defaultAgent?: string;
  /** Set where a request cannot name its session, so that an API key has a session of its own. */
  readonly usesKeySession?: boolean;
  /**
   * Set where a call whose agent differs from X-Agent-Key, or from the one that its key is bound to, is left for the
   * decider to block, which puts it in the audit. Otherwise a request that speaks for another agent is refused here.
   */
  readonly deciderChecksAgent?: boolean;
  /** The result of an earlier inspection of the request's run, if that will do. */
  readonly cachedRun?: InspectedRun | undefined;
};

/**
 * Resolves the caller of an authenticated request. With a run token, the mandate settles everything. Otherwise each
 * value is the first of these that is present:
 *
 * - agent: the claim, the agent token's, the one that the key is bound to, X-Agent-Key, the default.
 * - session: the claim, the agent token's, the key's own.
 * - role: the agent token's, the claim, X-User-Role.
 * - user: the subject of X-On-Behalf-Of, the agent token's. If both are present they must agree.
 *
 * A credential that is sent is always verified, and a claim can never name another agent than a credential does.
 */
export async function resolveCaller(front: Front, request: FastifyRequest, claims: CallerClaims): Promise<Caller> {
  const { sender, headers, apiKey, runProof } = request;
  if (runProof) return callerOfRun(sender, claims.cachedRun ?? (await inspectRun(front, sender, runProof)));

  const tokenText = headerOf(headers, "x-agent-token");
  const token = request.agentToken ?? (tokenText ? await verifyAgentToken(front.stream, tokenText) : null);
  if (token && token.tenant_id !== sender.tenant) throw new BadAgentToken("The agent token is another tenant's");

  const onBehalfOf = headerOf(headers, "x-on-behalf-of");
  const user = onBehalfOf ? await verifiedUser(front, sender.tenant, onBehalfOf) : (token?.user_sub ?? null);
  if (token && token.user_sub !== user) throw new Refusal(401, "X-On-Behalf-Of and X-Agent-Token name different users");

  const agentHeader = nameIn(headers, "x-agent-key");
  const agent = claims.agent || token?.agent_id || apiKey?.agent || agentHeader || claims.defaultAgent;
  if (agent === undefined)
    throw new Refusal(400, "No agent is named: send X-Agent-Key, or use a key that is bound to one");
  if (claims.deciderChecksAgent) refuseOtherAgent(agent, token, null);
  else refuseOtherAgent(claims.agent || agentHeader || agent, token, apiKey?.agent);

  const ownSession = claims.usesKeySession && apiKey ? sessionOfKey(apiKey.id) : null;
  return {
    sender,
    agent,
    session: claims.session || token?.session_id || ownSession,
    // Reads go in the key's session too. Whoever has both could otherwise leave the token off, and be in a clean one.
    keySession: token && ownSession,
    user,
    role: token?.user_role ?? (claims.role || nameIn(headers, "x-user-role")),
    agentHeader,
    token,
    run: null,
  };
}

function refuseOtherAgent(named: string, token: AgentToken | null, boundAgent: string | null | undefined): void {
  if (boundAgent && boundAgent !== named)
    throw new Refusal(403, `This key is for agent '${boundAgent}', not '${named}'`);
  if (token && token.agent_id !== named)
    throw new BadAgentToken(`The agent token is for '${token.agent_id}', not '${named}'`);
}

/** Asks the decider for the present state of a run. */
export async function inspectRun({ stream }: Front, sender: Sender, proof: RunProof): Promise<InspectedRun> {
  const reply = await stream.submit(sender, { kind: "RunInspected", id: proof.runId, by: proof });
  return { ...outcomeOf(reply, "RunShown"), proof };
}

function callerOfRun(sender: Sender, run: InspectedRun): Caller {
  const { id, agent, owner: user, role } = run.mandate.terms;
  const session = sessionOfMandate(id);
  return { sender, agent, session, keySession: null, user, role, agentHeader: null, token: null, run };
}

/** The tool that a call or an output is about. `path` records which entry point it came through. */
export type ToolRequest = Pick<ToolUse, "tool" | "route" | "toolCallId" | "path">;

/** Joins a caller and a tool into the record that the log stores of both. */
export function toolUseOf(caller: Caller, request: ToolRequest, argumentsDigest: string | null): ToolUse {
  const { agent, session, keySession, user, token } = caller;
  const { tool, route, toolCallId, path } = request;
  const instance = token?.agent_instance_id ?? null;
  return { agent, session, keySession, user, instance, tool, route, toolCallId, path, argumentsDigest };
}
