/** Turns a decision into its audit events. */

import type { Decision, Outcome } from "@headgate/schemas";
import {
  describeCapabilityUse,
  describeDegradedCall,
  describeJudgedCall,
  describeOutput,
  type LateVerdict,
} from "./calls.ts";
import { describeChange } from "./changes.ts";
import { type AuditEvent, buildEvent, type EventDetails } from "./event.ts";

const ID_HASH_CHARS = 32;

/**
 * Returns a decision's audit events. A decision that only answers a read has none. An event's id comes from the
 * decision's hash and not its sequence, so that a SIEM does not mistake a new installation's events for duplicates of
 * an old one's. For a degraded answer, `late` is the verdict that it supersedes, if the log has one.
 */
export function eventsOf(decision: Decision, hash: Buffer, late: LateVerdict | null = null): AuditEvent[] {
  const decision_hash = hash.toString("hex");
  const common = {
    tenant_id: decision.tenant,
    sequence: decision.sequence,
    at: decision.atMs / 1000,
    key_id: decision.keyId,
    policy_version: decision.policyVersion,
    traceparent: decision.traceparent,
    decision_hash,
  };
  return [describeOutcome(decision.outcome, late), ...decision.changes.map(describeChange)]
    .filter((details) => details !== null)
    .map((details, index) => buildEvent(`${decision_hash.slice(0, ID_HASH_CHARS)}-${index}`, common, details));
}

function describeOutcome(outcome: Outcome, late: LateVerdict | null): EventDetails | null {
  switch (outcome.kind) {
    case "CallJudged":
      return describeJudgedCall(outcome);
    case "DegradedAnswerRecorded":
      return describeDegradedCall(outcome, late);
    case "CapabilityJudged":
      return describeCapabilityUse(outcome);
    case "OutputRecorded":
      return describeOutput(outcome);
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
