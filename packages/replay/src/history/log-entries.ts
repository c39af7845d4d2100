/** Turns the log's records, a decision and the event that it decided, into a history's entries. */

import { ENGINE_VERSION } from "@headgate/engine";
import { callResultOf, canReplaceOutputs, type PastCall } from "@headgate/engine/replay";
import { sessionOfMandate } from "@headgate/engine/state";
import { type CallContents, type JsonObject, withSwaps } from "@headgate/policy";
import {
  type Decision,
  formatEventId,
  type Sealed,
  type Selected,
  type Selection,
  type Swap,
  type ToolEvent,
} from "@headgate/schemas";
import type { HistoryEntry } from "./entries.ts";

/** Opens sealed arguments. It throws `UnreadableArguments` if they cannot be opened. */
export type OpenArguments = (sealed: Sealed) => JsonObject;

/** The operations that need a tenant's keys. */
export type TenantKeys = { readonly open: OpenArguments; readonly fingerprint: CallContents["fingerprint"] };

const CALL_PARTS = {
  use: true,
  arguments: true,
  assessment: true,
  flowControlOff: true,
  mint: true,
  resumes: true,
} as const;

const OUTPUT_PARTS = { isReplaceable: true } as const;

/** The fields of a decision that a replay needs. Decoding no more than these halves a replay's time. */
export const DECISION_PARTS = {
  sequence: true,
  inputOffset: true,
  atMs: true,
  unconfirmedMs: true,
  engineVersion: true,
  policyVersion: true,
  outcome: {
    CallJudged: {
      verdict: {
        allowed: true,
        action: true,
        mode: true,
        denial: { guardrail: true },
        flow: { action: true, effect: true, violations: { ruleId: true }, approval: { votes: {} } },
      },
      gatewayVerdict: { inherited: { labels: true } },
      basis: true,
    },
    DegradedAnswerRecorded: { supersedes: true },
    OutputRecorded: { use: true, tags: true, masking: true },
    MandateShown: { mandate: { expiresAtMs: true } },
  },
} as const satisfies Selection<Decision>;

/** The fields of an event that a replay needs. */
export const EVENT_PARTS = {
  metadata: { id: true },
  body: {
    CallRequested: { call: CALL_PARTS },
    CallDegraded: { call: CALL_PARTS, allowed: true },
    OutputScanned: { findings: true, output: OUTPUT_PARTS },
    OutputOverdue: { scan: true, output: OUTPUT_PARTS },
    PromptGiven: { agent: true, session: true, fingerprints: true },
    ItemCleared: { store: true, item: true },
    MandateIssued: { terms: { id: true } },
    SessionCleared: { session: true },
    FindingDismissed: { session: true, factSequence: true, tags: true, count: true },
  },
} as const satisfies Selection<ToolEvent>;

/** A decision with only the fields in `DECISION_PARTS`. */
export type ReplayedDecision = Selected<Decision, typeof DECISION_PARTS>;
/** An event with only the fields in `EVENT_PARTS`. */
export type ReplayedEvent = Selected<ToolEvent, typeof EVENT_PARTS>;

type CallJudged = Extract<ReplayedDecision["outcome"], { kind: "CallJudged" }>;
type CallDegraded = Extract<ReplayedEvent["body"], { kind: "CallDegraded" }>;
type Call = CallDegraded["call"];

/** Gives the entry for a decision and its event, or null if the event makes no difference to any flow rule. */
export function entryOf(
  decision: ReplayedDecision,
  { metadata, body }: ReplayedEvent,
  keys: TenantKeys,
): HistoryEntry | null {
  const { sequence, atMs, policyVersion, outcome } = decision;
  switch (outcome.kind) {
    case "CallJudged":
      return body.kind === "CallRequested" ? judgedCall(decision, body.call, outcome, keys) : null;
    case "DegradedAnswerRecorded":
      return body.kind === "CallDegraded" ? degradedCall(decision, body, keys) : null;
    case "OutputRecorded": {
      const isOverdue = body.kind === "OutputOverdue";
      const scan = formatEventId(isOverdue ? body.scan : metadata.id);
      const { use, tags, masking } = outcome;
      const said = "output" in body ? body.output.isReplaceable : null;
      const findings = body.kind === "OutputScanned" ? body.findings : null;
      return {
        kind: "output",
        sequence,
        atMs,
        unconfirmedMs: decision.unconfirmedMs ?? 0,
        policyVersion,
        use,
        tags,
        findings,
        masking,
        isReplaceable: said ?? canReplaceOutputs(use),
        scan,
        isOverdue,
        isScannedAfresh: false,
      };
    }
    case "PromptRecorded": {
      if (body.kind !== "PromptGiven") return null;
      const { agent, session, fingerprints } = body;
      return { kind: "prompt", ...positionOf(decision), agent, session, fingerprints };
    }
    case "MandateShown": {
      if (body.kind !== "MandateIssued") return null;
      const session = sessionOfMandate(body.terms.id);
      return { kind: "opening", ...positionOf(decision), session, untilMs: outcome.mandate.expiresAtMs };
    }
    case "ActionAudited": {
      if (body.kind === "SessionCleared") return { kind: "clear", ...positionOf(decision), session: body.session };
      if (body.kind === "ItemCleared")
        return { kind: "unlabelling", ...positionOf(decision), store: body.store, item: body.item };
      if (body.kind !== "FindingDismissed") return null;
      const { session, factSequence, tags, count } = body;
      return { kind: "dismissal", ...positionOf(decision), session, factSequence, tags, count };
    }
    default:
      return null;
  }
}

/** Where an entry is in the history. Judged calls and outputs are so many that they spell this out, to save a copy. */
function positionOf({ sequence, atMs, unconfirmedMs, policyVersion }: ReplayedDecision) {
  return { sequence, atMs, unconfirmedMs: unconfirmedMs ?? 0, policyVersion };
}

function judgedCall(decision: ReplayedDecision, call: Call, outcome: CallJudged, keys: TenantKeys): PastCall {
  const { verdict, gatewayVerdict, basis } = outcome;
  const { flow, denial } = verdict;
  const swaps = basis?.swaps ?? [];
  return {
    kind: "call",
    sequence: decision.sequence,
    atMs: decision.atMs,
    unconfirmedMs: decision.unconfirmedMs ?? 0,
    policyVersion: decision.policyVersion,
    use: call.use,
    contents: contentsOf(call, swaps, keys),
    // The front's assessment is not reused if references were swapped in, as it saw only their tokens.
    assessment: swaps.length === 0 && decision.engineVersion === ENGINE_VERSION ? call.assessment : null,
    referenceLabels: gatewayVerdict?.inherited.labels ?? [],
    denial: denial?.guardrail ?? null,
    tenantMode: verdict.mode,
    approvals: verdict.allowed ? (flow?.approval?.votes.length ?? call.resumes?.approvals ?? 0) : 0,
    isApprovalRefused: flow?.action === "require_approval" && flow.effect === "block",
    isDegraded: false,
    flowControlOff: call.flowControlOff,
    pinnedVersion: basis?.pinnedVersion ?? null,
    engineVersion: decision.engineVersion,
    recorded: callResultOf(verdict),
  };
}

function degradedCall(decision: ReplayedDecision, { call, allowed }: CallDegraded, keys: TenantKeys): PastCall {
  const assessedVersion = call.assessment?.policyVersion ?? 0;
  return {
    kind: "call",
    ...positionOf(decision),
    use: call.use,
    contents: contentsOf(call, [], keys),
    assessment: null,
    referenceLabels: [],
    denial: null,
    tenantMode: "enforce",
    approvals: 0,
    isApprovalRefused: false,
    isDegraded: true,
    assessedVersion: assessedVersion === decision.policyVersion ? undefined : assessedVersion,
    flowControlOff: call.flowControlOff,
    pinnedVersion: null,
    engineVersion: decision.engineVersion,
    recorded: { action: allowed ? "allow" : "block", rules: [] },
  };
}

function contentsOf(
  { arguments: sealed, mint }: Call,
  swaps: readonly Swap[],
  { open, fingerprint }: TenantKeys,
): CallContents {
  return {
    arguments: () => (swaps.length === 0 ? open(sealed) : withSwaps(open(sealed), swaps, open)),
    resource: () => (mint ? String(open(mint.resource).resource) : undefined),
    fingerprint,
  };
}
