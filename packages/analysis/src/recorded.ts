/** From the log's records to a history's entries. */
import { type Contents, type JsonObject, judgedOf, type PastCall, sessionOfMandate, withSwaps } from "@headgate/engine";
import {
  type BodyOf,
  type Call,
  type Decision,
  formatEventId,
  type OutcomeOf,
  type Sealed,
  type Swap,
  type ToolEvent,
} from "@headgate/schemas";
import type { Entry } from "./entries.ts";

/** It throws `UnreadableArguments` for what cannot be opened. */
export type Open = (sealed: Sealed) => JsonObject;

export type Decided = Pick<Decision, "sequence" | "atMs" | "policyVersion" | "engineVersion" | "outcome">;

/** Null for an event that no flow rule can tell from its absence. */
export function entryOf(decision: Decided, { origin, body }: ToolEvent, open: Open): Entry | null {
  const { sequence, atMs, policyVersion, outcome } = decision;
  switch (outcome.kind) {
    case "CallJudged":
      return body.kind === "CallRequested" ? judgedCall(decision, body.call, outcome, open) : null;
    case "DegradedAnswerRecorded":
      return body.kind === "CallDegraded" ? degradedCall(decision, body, open) : null;
    case "OutputRecorded": {
      const isOverdue = body.kind === "OutputOverdue";
      const scan = formatEventId(isOverdue ? body.scan : origin.id);
      const { use, tags } = outcome;
      return { kind: "output", sequence, atMs, policyVersion, use, tags, scan, isOverdue, isScannedAfresh: false };
    }
    case "MandateShown": {
      if (body.kind !== "MandateIssued") return null;
      const session = sessionOfMandate(body.terms.id);
      return { kind: "opening", sequence, atMs, policyVersion, session, untilMs: outcome.mandate.expiresAtMs };
    }
    case "ActionAudited": {
      if (body.kind === "SessionCleared")
        return { kind: "clear", sequence, atMs, policyVersion, session: body.session };
      if (body.kind !== "FindingDismissed") return null;
      const { session, factSequence, tags, count } = body;
      return { kind: "dismissal", sequence, atMs, policyVersion, session, factSequence, tags, count };
    }
    default:
      return null;
  }
}

function judgedCall(decision: Decided, call: Call, outcome: OutcomeOf<"CallJudged">, open: Open): PastCall {
  const { verdict, passage, basis } = outcome;
  const { flow, denial } = verdict;
  return {
    kind: "call",
    sequence: decision.sequence,
    atMs: decision.atMs,
    policyVersion: decision.policyVersion,
    use: call.use,
    contents: contentsOf(call, basis?.swaps ?? [], open),
    referenceLabels: passage?.inherited.labels ?? [],
    denial: denial?.guardrail ?? null,
    tenantMode: verdict.mode,
    approvals: verdict.allowed ? (flow?.approval?.votes.length ?? call.resumes?.approvals ?? 0) : 0,
    isApprovalRefused: flow?.action === "require_approval" && flow.effect === "block",
    isDegraded: false,
    flowControlOff: call.flowControlOff,
    pinnedVersion: basis?.pinnedVersion ?? null,
    engineVersion: decision.engineVersion,
    recorded: judgedOf(verdict),
  };
}

function degradedCall(decision: Decided, { call, allowed }: BodyOf<"CallDegraded">, open: Open): PastCall {
  return {
    kind: "call",
    sequence: decision.sequence,
    atMs: decision.atMs,
    policyVersion: decision.policyVersion,
    use: call.use,
    contents: contentsOf(call, [], open),
    referenceLabels: [],
    denial: null,
    tenantMode: "enforce",
    approvals: 0,
    isApprovalRefused: false,
    isDegraded: true,
    flowControlOff: call.flowControlOff,
    pinnedVersion: null,
    engineVersion: decision.engineVersion,
    recorded: { action: allowed ? "allow" : "block", rules: [] },
  };
}

function contentsOf({ arguments: sealed, mint }: Call, swaps: readonly Swap[], open: Open): Contents {
  return {
    arguments: () => (swaps.length === 0 ? open(sealed) : withSwaps(open(sealed), swaps, open)),
    resource: () => (mint ? String(open(mint.resource).resource) : undefined),
  };
}
