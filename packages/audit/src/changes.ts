/** Describes approvals, admin actions and runs as audit events. These come from a decision's changes of state. */

import type { AuditEntry, EntityChange, Request, Run } from "@headgate/schemas";
import { flowFields, toolUseFields } from "./calls.ts";
import type { ApprovalAction, EventDetails } from "./event.ts";

/** Describes one change of state, or returns null if it is not audited. */
export function describeChange({ change, previousVersion }: EntityChange): EventDetails | null {
  if (change.kind !== "Replaced") return null;
  const { state } = change;
  switch (state.kind) {
    case "Request":
      return describeApproval(state, previousVersion === null);
    case "AuditEntry":
      return hasOtherEvent(state) ? null : describeAdminAction(state);
    case "Run":
      return previousVersion === null || state.ending !== null ? describeRun(state) : null;
    default:
      return null;
  }
}

/** Whether another event covers this entry. A vote has an approval event, and a refused capability has a call event. */
function hasOtherEvent({ action, refused }: AuditEntry): boolean {
  return refused ? action === "capability.use" : action === "approval.approve" || action === "approval.deny";
}

function describeApproval(request: Request, isNew: boolean): EventDetails {
  const { id, use, status, approvals, denial, requiredApprovals } = request;
  const action: ApprovalAction = status !== "pending" ? status : isNew ? "requested" : "voted";
  const vote = action === "denied" ? denial : action === "voted" || action === "approved" ? approvals.at(-1) : null;
  const because = vote?.reason ? `: ${vote.reason}` : "";
  const messages: Record<ApprovalAction, string> = {
    requested: `The call waits for ${requiredApprovals} approval${requiredApprovals === 1 ? "" : "s"}`,
    voted: `${vote?.approver} gave approval ${approvals.length} of ${requiredApprovals}${because}`,
    approved: `Approved by ${approvals.map(({ approver }) => approver).join(", ")}${because}`,
    denied: `Denied by ${vote?.approver}${because}`,
    expired: "The request ran out",
    consumed: "The approval was spent",
  };
  return {
    kind: "approval",
    action,
    message: messages[action],
    severity: action === "requested" || action === "denied" ? "medium" : "informational",
    refused: action === "denied",
    request_id: id,
    actor: vote?.approver ?? null,
    ...toolUseFields(use),
    ...flowFields(request),
  };
}

/**
 * The person who signed in or out. Someone to whom the provider gave no role has no key, so the target is their name. A
 * sign-out has the name in its detail.
 */
function signedInUserOf({ action, target, detail, keyName }: AuditEntry): string {
  return action === "sign-in.end" ? detail : (keyName ?? target);
}

function describeAdminAction(entry: AuditEntry): EventDetails {
  const { action, target, refused, detail, keyId, keyName } = entry;
  const subject = action.split(".")[0];
  return {
    kind: "admin",
    action,
    message: `${action} ${target}${refused ? " was refused" : ""}${detail && `: ${detail}`}`,
    severity: refused ? "medium" : "informational",
    refused,
    actor: keyId === null && !refused ? "operator" : keyName,
    target,
    user: subject === "sign-in" ? signedInUserOf(entry) : null,
    agent: subject === "agent" && !refused ? target : null,
    session_id: subject === "session" && !refused ? target : null,
  };
}

function describeRun({ id, mandateId, agents, ending }: Run): EventDetails {
  return {
    kind: "authority",
    action: ending === null ? "run.start" : "run.end",
    message: `A run of mandate ${mandateId} ${ending === null ? "started" : `ended as ${ending}`}`,
    agent: agents.at(-1) ?? null,
    target: id,
  };
}
