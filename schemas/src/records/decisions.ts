import { boolean, bytes, enumeration, type Infer, list, long, nullable, oneOf, record, string } from "../builder.ts";
import { Agent, AuditEntry, EntityState, Evidence, Fact, MergedFacts } from "./entities.ts";
import { ToolUse } from "./events.ts";
import { Classification, EventId, Exposure, Mode, Path } from "./vocabulary.ts";

const Source = record("Source", "A fact as today's policy labels it.", {
  tool: string,
  route: string,
  apps: list(string),
  classification: nullable(Classification),
  tags: list(string),
  evidence: Evidence,
  path: Path,
  toolCallId: string,
  scope: enumeration("Scope", ["session", "principal"]),
  sequence: long,
  atMs: long,
});
export type Source = Infer<typeof Source>;

const FlowAction = enumeration("FlowAction", ["allow", "warn", "require_approval", "block"]);

const Violation = record("Violation", "A rule that fired, with its newest sources.", {
  ruleId: string,
  action: FlowAction,
  description: string,
  ruleMessage: string,
  minApprovals: long,
  approvalTtlSeconds: long,
  sources: list(Source),
  sourceCount: long,
});
export type Violation = Infer<typeof Violation>;

const Destination = record("Destination", "Where a call sends data.", {
  tool: string,
  apps: list(string),
  exposure: Exposure,
});
export type Destination = Infer<typeof Destination>;

const Flow = record("Flow", "What the policy found (action), and what its mode made of that (effect).", {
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
});
export type Flow = Infer<typeof Flow>;

const Denial = record("Denial", "A block that came before the flow check, or in place of it.", {
  guardrail: enumeration("Guardrail", ["agent_identity", "rbac_guard", "cross_app_flow"]),
  message: string,
});
export type Denial = Infer<typeof Denial>;

const Verdict = record("Verdict", "The answer to a call. The mode is the tenant's.", {
  allowed: boolean,
  action: enumeration("VerdictAction", ["pass", "warn", "monitor", "pending_confirmation", "block"]),
  mode: Mode,
  denial: nullable(Denial),
  flow: nullable(Flow),
});
export type Verdict = Infer<typeof Verdict>;

const Outcome = oneOf(
  record("CallJudged", "A call and its verdict.", { use: ToolUse, role: nullable(string), verdict: Verdict }),
  record("DegradedAnswerRecorded", "What a front told an agent while no verdict came.", {
    use: ToolUse,
    role: nullable(string),
    supersedes: EventId,
    allowed: boolean,
    reason: string,
  }),
  record("OutputRecorded", "An output became a fact.", { use: ToolUse, tags: list(string) }),
  record("SessionShown", "A session's labelled facts, oldest first.", {
    records: list(record("SessionRecord", "One of them.", { source: Source, inputSources: list(string) })),
  }),
  record("ActionAudited", "An admin action. It has the agent that it added, changed or removed.", {
    entry: AuditEntry,
    agent: nullable(Agent),
  }),
  record("NothingChanged", "The input asked for what was already so.", {}),
  record("Rejected", "The input had no effect.", {
    reason: enumeration("RejectionReason", ["key_revoked", "not_found", "conflict", "undecodable", "engine_error"]),
    message: string,
  }),
);
export type Outcome = Infer<typeof Outcome>;
export type OutcomeOf<Kind extends Outcome["kind"]> = Extract<Outcome, { kind: Kind }>;

const Change = oneOf(
  record("Replaced", "The entity's whole new state.", { state: EntityState }),
  record("LineageChanged", "In order: a scan landed, the oldest fact was merged, a fact was added. None: a renewal.", {
    landedScan: nullable(string),
    merged: nullable(MergedFacts),
    fact: nullable(Fact),
  }),
  record("EventSeen", "A sender's event will not be decided again.", { number: long }),
);
export type Change = Infer<typeof Change>;

const EntityChange = record("EntityChange", "A decision changes each entity at most once.", {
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
  },
);
export type Decision = Infer<typeof Decision>;
