import { permits, policyAt, policyInForce, registryRefusal, sessionOfKey, sessionOfMandate } from "@headgate/engine";
import { type Policy, type Signature, signatureOf } from "@headgate/policy";
import type { OutcomeOf, RunProof, ToolUse } from "@headgate/schemas";
import type { FastifyRequest } from "fastify";
import { callerOf, userBehind } from "../../firewall/identity/callers.ts";
import { nameIn } from "../../http/headers.ts";
import type { Front } from "../../parts.ts";
import { outcomeOf } from "../../refusal.ts";
import type { Sender } from "../../stream/stream.ts";
import { tracedBy } from "../../traceparent.ts";

const DEFAULT_AGENT = "mcp-agent";

export type RunStanding = OutcomeOf<"RunShown"> & { readonly proof: RunProof };

/** Who is at the gateway. The session comes from the credential alone. */
export type Caller = {
  readonly sender: Sender;
  readonly who: Pick<ToolUse, "agent" | "keySession" | "user" | "instance"> & { readonly session: string };
  readonly role: string | null;
  readonly agentHeader: string | null;
  readonly tokenKeyId: string | null;
  readonly run: RunStanding | null;
};

export async function standingOf({ stream }: Front, sender: Sender, proof: RunProof): Promise<RunStanding> {
  return {
    ...outcomeOf(await stream.submit(sender, { kind: "RunInspected", id: proof.runId, by: proof }), "RunShown"),
    proof,
  };
}

export function runCaller(sender: Sender, run: RunStanding): Caller {
  const { id, agent, owner, role } = run.mandate.terms;
  const who = { agent, session: sessionOfMandate(id), keySession: null, user: owner, instance: null };
  return { sender, who, role, agentHeader: null, tokenKeyId: null, run };
}

/** The caller of one message, whose `_meta` this is. */
export function tracedCaller(caller: Caller, meta: unknown): Caller {
  return { ...caller, sender: tracedBy(caller.sender, meta) };
}

/** For an API key, an agent token, or both. */
export async function keyCaller(
  front: Front,
  { sender, headers, apiKey, agentToken }: FastifyRequest,
): Promise<Caller> {
  const { token, user } = apiKey
    ? await callerOf(front, sender.tenant, headers)
    : { token: agentToken, user: await userBehind(front, sender.tenant, agentToken, headers) };
  const agentHeader = nameIn(headers, "x-agent-key");
  const keySession = apiKey && sessionOfKey(apiKey.id);
  return {
    sender,
    who: {
      agent: token?.agent_id ?? apiKey?.agent ?? agentHeader ?? DEFAULT_AGENT,
      session: token?.session_id ?? keySession ?? "",
      // Whoever holds both could otherwise leave the token off, and be in the key's clean session.
      keySession: token && keySession,
      user,
      instance: token?.agent_instance_id ?? null,
    },
    role: token?.user_role ?? nameIn(headers, "x-user-role"),
    agentHeader,
    tokenKeyId: token?.key_id ?? null,
    run: null,
  };
}

/** The mandate's policy, which with no mandate is today's, and today's. */
function policiesFor({ stream }: Front, { sender, run }: Caller): [pinned: Policy | null, today: Policy | null] {
  const state = stream.control.of(sender.tenant);
  const today = policyInForce(state);
  const pinned =
    run && run.mandate.policyVersion !== today.version ? policyAt(state, run.mandate.policyVersion) : today;
  return [pinned?.saved ?? null, today.saved];
}

export function signatureFor(front: Front, caller: Caller, tool: string, route: string): Signature {
  return signatureOf([...new Set(policiesFor(front, caller))], tool, route);
}

/** Why the registry bars this caller from a tool, or with null from everything. It only shapes what is shown. */
export function registryBar({ stream }: Front, { sender, who, role, run }: Caller, tool: string | null): string | null {
  const state = stream.control.of(sender.tenant);
  if (!run && state.read("Tenant")?.mode === "monitor") return null;
  return (
    (run?.run.agents ?? [who.agent]).map((agent) => registryRefusal(agent, role, tool, state)).find(Boolean) ?? null
  );
}

/** Under the names that each policy gives the tool, as the decider has it. */
export function isPermitted(front: Front, caller: Caller, tool: string, route: string): boolean {
  const [pinned, today] = policiesFor(front, caller);
  return [[pinned], [today, pinned]].every((policies) => {
    const { action, resourceKind } = signatureOf(policies, tool, route);
    return !caller.run || permits(caller.run.run.permissions, { route, tool, action, resourceKind });
  });
}
