/** Writes the admin audit. */

import type { Agent, AuditEntry, NewKey, Outcome, StateOf } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { type Draft, rejected } from "../state/draft.ts";

type Action = Pick<AuditEntry, "action" | "target"> & {
  readonly detail?: string;
  readonly refused?: boolean;
  readonly agent?: Agent;
  /** The tenant as the action leaves it, if the action changes it. */
  readonly tenant?: StateOf<"Tenant">;
  /** The sender's key as the action leaves it, if the action changes it. */
  readonly key?: NewKey;
};

/**
 * Adds an audit entry, and gives the action's outcome. Entries are kept in a ring. Refusals have a ring of their own,
 * so a flood of them cannot push out what was really done.
 */
export function audited(
  draft: Draft,
  { action, target, detail = "", refused = false, agent, ...rest }: Action,
): Outcome {
  const tenant = rest.tenant ?? draft.read("Tenant");
  if (!tenant) return unknownTenant(draft);
  const { keyId } = draft.metadata;
  const key = rest.key ?? draft.key;
  const actor = { keyId, keyName: key?.name ?? null, keyScope: key?.scope ?? null };
  const entry = { sequence: draft.sequence, atMs: draft.atMs, action, target, refused, detail, ...actor };
  const counter = refused ? "actionsRefused" : "actionsDone";
  draft.put(`${counter}/${tenant[counter] % stateLimits.auditEntriesKept}`, { kind: "AuditEntry", ...entry });
  draft.put("", { ...tenant, [counter]: tenant[counter] + 1 });
  return { kind: "ActionAudited", entry, agent: agent ?? null };
}

export function unknownTenant({ tenant }: Draft): Outcome {
  return rejected("not_found", `Tenant '${tenant}' not found`);
}
