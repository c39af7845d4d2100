/** The record of the `decisions` topic: an event's outcome, and the changes that it makes to the state. */

import { boolean, bytes, enumeration, type Infer, list, long, nullable, oneOf, record, string } from "../builder.ts";
import { Request, Vote } from "./approvals.ts";
import { Masking, ProofKind, ToolUse } from "./calls.ts";
import { Agent, AuditEntry, EntityState, Fact, MergedFacts } from "./entities.ts";
import { Destination, FlowAction, Source, Violation } from "./findings.ts";
import { DenialCode, Mandate, Run } from "./mandates.ts";
import { FingerprintSet, WrittenFingerprints } from "./provenance.ts";
import { Ancestry, Swap } from "./references.ts";
import { TokenSubject } from "./tokens.ts";
import { EventId, Mode, Sealed } from "./vocabulary.ts";

const Flow = record("Flow", "What the policy's rules found (`action`), and what its mode made of that (`effect`).", {
  action: FlowAction,
  effect: enumeration("FlowEffect", ["pass", "log", "warn", "pending_confirmation", "block"]),
  mode: Mode,
  message: string,
  destination: Destination,
  violations: list(Violation),
  unevaluatedBecause: nullable(string),
  request: nullable(
    record("OpenRequest", "The approval request that a held call waits on.", {
      id: string,
      requiredApprovals: long,
      expiresAtMs: long,
    }),
  ),
  approval: nullable(
    record("SpentApproval", "The approval that let a held call through.", {
      via: ProofKind,
      requestId: string,
      grantId: nullable(string),
      votes: list(Vote),
    }),
  ),
});
export type Flow = Infer<typeof Flow>;

export const GUARDRAILS = [
  "agent_identity",
  "rbac_guard",
  "cross_app_flow",
  "run_authority",
  "run_scope",
  "run_budget",
  "reference",
] as const;

const Denial = record("Denial", "A block that came before the flow check, or in place of it.", {
  guardrail: enumeration("Guardrail", GUARDRAILS),
  message: string,
});
export type Denial = Infer<typeof Denial>;

const Verdict = record("Verdict", "The result of judging a call. The mode is the tenant's.", {
  allowed: boolean,
  action: enumeration("VerdictAction", ["pass", "warn", "monitor", "pending_confirmation", "block"]),
  mode: Mode,
  denial: nullable(Denial),
  flow: nullable(Flow),
});
export type Verdict = Infer<typeof Verdict>;

const GatewayVerdict = record("GatewayVerdict", "What the gateway needs to pass a call on, or to explain a refusal.", {
  code: nullable(DenialCode),
  receiptId: nullable(string),
  safeAlternatives: list(string),
  swaps: list(Swap),
  inherited: Ancestry,
});
export type GatewayVerdict = Infer<typeof GatewayVerdict>;

const Outcome = oneOf(
  record("CallJudged", "A call and its verdict.", {
    use: ToolUse,
    role: nullable(string),
    verdict: Verdict,
    capability: nullable(
      record("MintedCapability", "The capability that an allowed call was given.", { id: string, expiresAtMs: long }),
    ),
    gatewayVerdict: nullable(GatewayVerdict),
    basis: nullable(
      record("Basis", "What a gateway call was judged on, beyond its event and its lineage. It is kept for replay.", {
        pinnedVersion: nullable(long),
        swaps: list(Swap),
      }),
    ),
    /** A front that has not heard this verdict by then answers by itself. */
    deadlineMs: nullable(long),
  }),
  record("CapabilityJudged", "The result of presenting a capability. With no refusal, it is now spent.", {
    id: string,
    use: nullable(ToolUse),
    refusal: nullable(string),
    flow: nullable(Flow),
  }),
  record("RequestReviewed", "A request as a vote or its expiry left it, changed or not.", { request: Request }),
  record("MandateShown", "A mandate as it now stands, and the runs that this decision ended.", {
    mandate: Mandate,
    endedRuns: list(string),
  }),
  record("RunShown", "A run as it now stands, and the runs that this decision ended.", {
    run: Run,
    mandate: Mandate,
    inactiveBecause: nullable(string),
    endedRuns: list(string),
  }),
  record("AgentTokenIssued", "The front may now sign this agent token.", { token: TokenSubject }),
  record("SigningKeyAdded", "Fronts will now accept what this key signs.", { id: string }),
  record("DegradedAnswerRecorded", "What a front told an agent while no verdict came.", {
    use: ToolUse,
    role: nullable(string),
    supersedes: EventId,
    allowed: boolean,
    reason: string,
    /** What the rules say of the call. Nobody was told this. */
    verdict: nullable(Verdict),
  }),
  record("OutputRecorded", "An output was added to its session's lineage.", {
    use: ToolUse,
    tags: list(string),
    masking: nullable(Masking),
  }),
  record("PromptRecorded", "A session's values can now be traced to a prompt.", { agent: string, session: string }),
  record("SessionShown", "A session's labelled facts, oldest first.", {
    records: list(record("SessionRecord", "One labelled fact.", { source: Source, inputSources: list(string) })),
  }),
  record("ActionAudited", "An admin action, with the agent that it added, changed or removed, if any.", {
    entry: AuditEntry,
    agent: nullable(Agent),
  }),
  record("NothingChanged", "The input asked for what was already so.", {}),
  record("Rejected", "The input had no effect.", {
    reason: enumeration("RejectionReason", [
      "key_revoked",
      "token_revoked",
      "bad_capability",
      "forbidden",
      "not_found",
      "conflict",
      "undecodable",
      "engine_error",
    ]),
    message: string,
  }),
  record("CallExpired", "The decider reached the call after its front had stopped waiting. It has no verdict.", {}),
  record("AssessmentNeeded", "The call has no verdict yet. Its front must read the arguments again, and resend it.", {
    /** The values behind the call's references, if the policy must see them. */
    swaps: list(Swap),
    capability: nullable(
      record("MintedCall", "The call behind a capability that was presented.", {
        use: ToolUse,
        arguments: Sealed,
        resource: Sealed,
      }),
    ),
  }),
);
export type Outcome = Infer<typeof Outcome>;
export type OutcomeOf<Kind extends Outcome["kind"]> = Extract<Outcome, { kind: Kind }>;

const Change = oneOf(
  record("Replaced", "The entity's whole new state.", { state: EntityState }),
  record("LineageChanged", "A finished scan, a merge and a new fact, applied in that order. With none, a renewal.", {
    landedScan: nullable(string),
    merged: nullable(MergedFacts),
    fact: nullable(Fact),
    /** The key of a call whose masked output was recorded. This is applied before the other changes. */
    maskedCall: nullable(string),
  }),
  record("OriginsChanged", "Adds fingerprints to a session. With none, it is a renewal.", {
    added: list(FingerprintSet),
    written: nullable(WrittenFingerprints),
    isPartial: boolean,
    untilMs: long,
  }),
  record("EventSeen", "A sender's event will not be decided again.", { number: long }),
);
export type Change = Infer<typeof Change>;

const EntityChange = record("EntityChange", "One entity's change. A decision changes each entity at most once.", {
  entity: string,
  previousVersion: nullable(long),
  expiresAtMs: nullable(long),
  change: Change,
});
export type EntityChange = Infer<typeof EntityChange>;

export const Decision = record(
  "Decision",
  "The result of one input. It counts only if its `offset` header names the offset at which it landed.",
  {
    tenant: string,
    sequence: long,
    previousHash: bytes,
    cause: nullable(EventId),
    inputOffset: long,
    atMs: long,
    keyId: nullable(string),
    traceparent: nullable(string),
    engineVersion: long,
    policyVersion: long,
    outcome: Outcome,
    changes: list(EntityChange),
    /** How much of the time up to `atMs` may be a wrong clock's. Entities expire only by the rest. */
    unconfirmedMs: nullable(long),
  },
);
export type Decision = Infer<typeof Decision>;
