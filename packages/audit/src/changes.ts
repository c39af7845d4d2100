/** What the audit says of approvals, admin actions and runs. They are read from a decision's changes of state. */
import type { AuditEntry, EntityChange, Request, Run } from "@headgate/schemas";
import { findingsOf, whoAndWhat } from "./calls.ts";
import type { ApprovalAction, Report } from "./event.ts";

export function changeReport({ change, previousVersion }: EntityChange): Report | null {
  if (change.kind !== "Replaced") return null;
  const { state } = change;
  switch (state.kind) {
    case "Request":
      return approvalReport(state, previousVersion === null);
    case "AuditEntry":
      return isSaidElsewhere(state) ? null : adminReport(state);
    case "Run":
      return previousVersion === null || state.ending !== null ? runReport(state) : null;
    default:
      return null;
  }
}

/** A vote has an approval event, and a capability that was refused has a call's. */
function isSaidElsewhere({ action, refused }: AuditEntry): boolean {
  return refused ? action === "capability.use" : action === "approval.approve" || action === "approval.deny";
}

function approvalReport(request: Request, isNew: boolean): Report {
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
    ...whoAndWhat(use),
    ...findingsOf(request),
  };
}

/** A person whom the provider gave no role has no key, and is the target by name. An end has the name as its detail. */
function whoseSignIn({ action, target, detail, keyName }: AuditEntry): string {
  return action === "sign-in.end" ? detail : (keyName ?? target);
}

function adminReport(entry: AuditEntry): Report {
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
    user: subject === "sign-in" ? whoseSignIn(entry) : null,
    agent: subject === "agent" && !refused ? target : null,
    session_id: subject === "session" && !refused ? target : null,
  };
}

function runReport({ id, mandateId, agents, ending }: Run): Report {
  return {
    kind: "authority",
    action: ending === null ? "run.start" : "run.end",
    message: `A run of mandate ${mandateId} ${ending === null ? "started" : `ended as ${ending}`}`,
    agent: agents.at(-1) ?? null,
    target: id,
  };
}
