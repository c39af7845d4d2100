import type { Decision, Outcome } from "@headgate/schemas";
import { degradedCall, judgedCall, type LateVerdict, presentedCapability, recordedOutput } from "./calls.ts";
import { changeReport } from "./changes.ts";
import { type AuditEvent, eventOf, type Report } from "./event.ts";

const ID_HASH_CHARS = 32;

/**
 * None for a decision that only shows something. An id comes from the decision's hash and not its sequence, so that
 * a SIEM does not take a new installation's events for repeats of an old one's. For a degraded answer, `late` is the
 * verdict that it supersedes, if the log has one.
 */
export function eventsOf(decision: Decision, hash: Buffer, late: LateVerdict | null = null): AuditEvent[] {
  const decision_hash = hash.toString("hex");
  const stamp = {
    tenant_id: decision.tenant,
    sequence: decision.sequence,
    at: decision.atMs / 1000,
    key_id: decision.keyId,
    policy_version: decision.policyVersion,
    traceparent: decision.traceparent,
    decision_hash,
  };
  return [outcomeReport(decision.outcome, late), ...decision.changes.map(changeReport)]
    .filter((report) => report !== null)
    .map((report, index) => eventOf(`${decision_hash.slice(0, ID_HASH_CHARS)}-${index}`, stamp, report));
}

function outcomeReport(outcome: Outcome, late: LateVerdict | null): Report | null {
  switch (outcome.kind) {
    case "CallJudged":
      return judgedCall(outcome);
    case "DegradedAnswerRecorded":
      return degradedCall(outcome, late);
    case "CapabilityJudged":
      return presentedCapability(outcome);
    case "OutputRecorded":
      return recordedOutput(outcome);
    case "PromptRecorded": {
      const { agent, session: session_id } = outcome;
      return { kind: "authority", action: "prompt.record", message: "A user's prompt was recorded", agent, session_id };
    }
    case "AgentTokenIssued": {
      const { agent, user, session: session_id, instance: target } = outcome.token;
      const message = "An agent token was issued";
      return { kind: "authority", action: "token.issue", message, agent, user, session_id, target };
    }
    case "Rejected": {
      const { reason: action, message } = outcome;
      const severity = action === "not_found" || action === "conflict" ? "low" : "medium";
      return { kind: "rejection", action, message, severity, refused: true };
    }
    case "RequestReviewed":
    case "ActionAudited":
    case "MandateShown":
    case "RunShown":
    case "SigningKeyAdded":
    case "SessionShown":
    case "NothingChanged":
    case "CallExpired":
    case "AssessmentNeeded":
      return null;
  }
}
