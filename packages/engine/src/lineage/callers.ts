/** Which agents were allowed a call in a session. Any key can post an output there, so an output proves nothing. */
import type { ToolUse } from "@headgate/schemas";
import type { TenantState } from "../state/entities.ts";
import { sessionHolder } from "./holder-ids.ts";

/**
 * The agents whose allowed call this output can be the answer to. Only a key that may speak for every agent can send an
 * output that names none, so such an output may answer any agent's call.
 */
export function callersAnsweredBy({ session, agent, tool, route }: ToolUse, state: TenantState): string[] {
  const facts = session === null ? [] : (state.read("Lineage", sessionHolder(session))?.facts ?? []);
  const callers = facts.flatMap((fact) => (fact.tool === tool && fact.route === route ? fact.callers : []));
  return [...new Set(callers)].filter((caller) => agent === "" || caller === agent);
}

export function hasCalledIn(session: string, agent: string, state: TenantState): boolean {
  const lineage = state.read("Lineage", sessionHolder(session));
  return [...(lineage?.facts ?? []), lineage?.merged?.newest].some((fact) => fact?.callers.includes(agent));
}
