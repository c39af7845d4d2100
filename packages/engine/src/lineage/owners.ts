/** The owners of lineage, which are sessions and principals: their ids, their lifetimes, and who has called in them. */

import type { PolicyInForce } from "@headgate/policy";
import type { ToolUse } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import type { TenantState } from "../state/entities.ts";

/** The ids of the lineages that remember a tool use. */
export type Owners = { readonly session: string | null; readonly principal: string | null };

/** The start of the id of a session that comes from a credential. The front refuses such an id from a caller. */
export const OWN_SESSION_PREFIX = "headgate:";

/** The session that belongs to an API key. */
export function sessionOfKey(keyId: string): string {
  return `${OWN_SESSION_PREFIX}${keyId}`;
}

/** The session that all the runs of a mandate share. */
export function sessionOfMandate(id: string): string {
  return `${OWN_SESSION_PREFIX}mandate:${id}`;
}

/** The id of a session's `Lineage` entity. */
export function sessionOwner(session: string): string {
  return `session/${session}`;
}

/** The owners of a tool use. Its principal is its agent, or its agent and user, as the policy's scope says. */
export function ownersOf({ session, agent, user }: ToolUse, { saved }: PolicyInForce): Owners {
  const scope = saved?.principal_scope ?? "agent_user";
  const hasPrincipal = scope === "agent" || (scope === "agent_user" && user !== null);
  return {
    session: session === null ? null : sessionOwner(session),
    principal: hasPrincipal ? `principal/${JSON.stringify(scope === "agent" ? [agent] : [agent, user])}` : null,
  };
}

/** When a session that is used now will expire. */
export function sessionEndMs({ atMs }: TenantState, { saved }: PolicyInForce): number {
  return atMs + (saved?.session_ttl_seconds ?? stateLimits.defaultSessionSeconds) * 1000;
}

/** When its fingerprints and references will expire. They go before its labels only if the policy sets no lifetime. */
export function detailsEndMs({ atMs }: TenantState, { saved }: PolicyInForce): number {
  return atMs + (saved?.session_ttl_seconds ?? stateLimits.defaultDetailsSeconds) * 1000;
}

/**
 * The agents whose allowed call this output can be the answer to. Any key can post an output to a session, so the
 * output itself proves nothing. One that names no agent may answer any agent's call, because only a key that may speak
 * for every agent can send it.
 */
export function callersAnsweredBy({ session, agent, tool, route }: ToolUse, state: TenantState): string[] {
  const facts = session === null ? [] : (state.read("Lineage", sessionOwner(session))?.facts ?? []);
  const callers = facts.flatMap((fact) => (fact.tool === tool && fact.route === route ? fact.callers : []));
  return [...new Set(callers)].filter((caller) => agent === "" || caller === agent);
}

/** Whether the agent has been allowed a call in the session. */
export function hasCalledIn(session: string, agent: string, state: TenantState): boolean {
  const lineage = state.read("Lineage", sessionOwner(session));
  return [...(lineage?.facts ?? []), lineage?.merged?.newest].some((fact) => fact?.callers.includes(agent));
}
