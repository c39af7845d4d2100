/** From the log's records to a history's entries. */
import {
  type Contents,
  canReplaceOutputs,
  ENGINE_VERSION,
  judgedOf,
  type PastCall,
  sessionOfMandate,
  withSwaps,
} from "@headgate/engine";
import type { JsonObject } from "@headgate/policy";
import {
  type Decision,
  formatEventId,
  type Sealed,
  type Selected,
  type Selection,
  type Swap,
  type ToolEvent,
} from "@headgate/schemas";
import type { Entry } from "./entries.ts";

/** It throws `UnreadableArguments` for what cannot be opened. */
export type Open = (sealed: Sealed) => JsonObject;

/** What a tenant's keys can do. */
export type Keys = { readonly open: Open; readonly fingerprint: Contents["fingerprint"] };

const CALL_PARTS = {
  use: true,
  arguments: true,
  assessment: true,
  flowControlOff: true,
  mint: true,
  resumes: true,
} as const;

const OUTPUT_PARTS = { isReplaceable: true } as const;

/** What an entry is made of. Reading no more than this halves a replay's time. */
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

export type Decided = Selected<Decision, typeof DECISION_PARTS>;
export type Caused = Selected<ToolEvent, typeof EVENT_PARTS>;

type CallJudged = Extract<Decided["outcome"], { kind: "CallJudged" }>;
type CallDegraded = Extract<Caused["body"], { kind: "CallDegraded" }>;
type Call = CallDegraded["call"];

/** Null for an event that no flow rule can tell from its absence. */
export function entryOf(decision: Decided, { metadata, body }: Caused, keys: Keys): Entry | null {
  const { sequence, atMs, policyVersion, outcome } = decision;
  const unconfirmedMs = decision.unconfirmedMs ?? 0;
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
        unconfirmedMs,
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
      return { kind: "prompt", sequence, atMs, unconfirmedMs, policyVersion, agent, session, fingerprints };
    }
    case "MandateShown": {
      if (body.kind !== "MandateIssued") return null;
      const session = sessionOfMandate(body.terms.id);
      return {
        kind: "opening",
        sequence,
        atMs,
        unconfirmedMs,
        policyVersion,
        session,
        untilMs: outcome.mandate.expiresAtMs,
      };
    }
    case "ActionAudited": {
      if (body.kind === "SessionCleared")
        return { kind: "clear", sequence, atMs, unconfirmedMs, policyVersion, session: body.session };
      if (body.kind === "ItemCleared")
        return {
          kind: "unlabelling",
          sequence,
          atMs,
          unconfirmedMs,
          policyVersion,
          store: body.store,
          item: body.item,
        };
      if (body.kind !== "FindingDismissed") return null;
      const { session, factSequence, tags, count } = body;
      return { kind: "dismissal", sequence, atMs, unconfirmedMs, policyVersion, session, factSequence, tags, count };
    }
    default:
      return null;
  }
}

function judgedCall(decision: Decided, call: Call, outcome: CallJudged, keys: Keys): PastCall {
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
    // The front saw only the tokens of references.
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
    recorded: judgedOf(verdict),
  };
}

function degradedCall(decision: Decided, { call, allowed }: CallDegraded, keys: Keys): PastCall {
  const assessedVersion = call.assessment?.policyVersion ?? 0;
  return {
    kind: "call",
    sequence: decision.sequence,
    atMs: decision.atMs,
    unconfirmedMs: decision.unconfirmedMs ?? 0,
    policyVersion: decision.policyVersion,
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

function contentsOf({ arguments: sealed, mint }: Call, swaps: readonly Swap[], { open, fingerprint }: Keys): Contents {
  return {
    arguments: () => (swaps.length === 0 ? open(sealed) : withSwaps(open(sealed), swaps, open)),
    resource: () => (mint ? String(open(mint.resource).resource) : undefined),
    fingerprint,
  };
}
