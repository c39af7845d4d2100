/** The records of the audit: signed checkpoints, and the queries of the audit index with their replies. */

import { boolean, bytes, enumeration, type Infer, list, long, nullable, oneOf, record, string } from "../builder.ts";
import { Sealed } from "./vocabulary.ts";

export const SignedCheckpoint = record("SignedCheckpoint", "A signature over a tenant's chain of decisions.", {
  tenant: string,
  /** The last decision that it covers. */
  sequence: long,
  /** That decision's offset. It tells records that retention removed from records that someone else removed. */
  offset: long,
  hash: bytes,
  signedAtMs: long,
  /** The sequence of the checkpoint that this one goes on from, or 0. */
  afterSequence: long,
  /** The signer found some of these decisions in the log, and did not see them arrive. */
  isCatchUp: boolean,
  signature: bytes,
});
export type SignedCheckpoint = Infer<typeof SignedCheckpoint>;

const pinFields = { checkpoint: SignedCheckpoint, publicKey: bytes };
export const Pin = record("Pin", "A checkpoint and its Ed25519 key, as an auditor keeps them.", pinFields);
export type Pin = Infer<typeof Pin>;

export const AuditFilter = record("AuditFilter", "A filter of audit events. A null field matches all.", {
  sinceMs: nullable(long),
  /** What happens at this very time is left out. */
  untilMs: nullable(long),
  session: nullable(string),
  agent: nullable(string),
  tool: nullable(string),
  rule: nullable(string),
  action: nullable(string),
  eventKind: nullable(string),
  request: nullable(string),
  trace: nullable(string),
  severity: nullable(string),
});
export type AuditFilter = Infer<typeof AuditFilter>;

export const EXPORT_FORMATS = ["csv", "jsonl"] as const;
export const CHAIN_FAULTS = [
  "changed",
  "missing",
  "reordered",
  "forged_checkpoint",
  "missing_checkpoint",
  "other_key",
] as const;
export const PIN_STATES = ["held", "not_held", "expired"] as const;

export const ChainFault = record("ChainFault", "A break in a tenant's chain of decisions.", {
  fault: enumeration("ChainFaultKind", CHAIN_FAULTS),
  sequence: nullable(long),
  lastSequence: nullable(long),
  /** An offset in `decisions` or, for a checkpoint, in `audit-checkpoints`. */
  offset: nullable(long),
  message: string,
});
export type ChainFault = Infer<typeof ChainFault>;

export const ChainPoint = record("ChainPoint", "The place of one decision in the chain.", {
  sequence: long,
  offset: long,
  atMs: long,
});
export type ChainPoint = Infer<typeof ChainPoint>;

export const LateRange = record("LateRange", "Decisions that stayed unsigned while no signer was running.", {
  first: ChainPoint,
  lastSequence: long,
  signedAtMs: long,
});
export type LateRange = Infer<typeof LateRange>;

export const ChainReport = record("ChainReport", "The result of verifying a chain.", {
  faults: list(ChainFault),
  /** The chain's links hold from `first` to `last`. */
  first: nullable(ChainPoint),
  last: nullable(ChainPoint),
  signed: nullable(record("ChainSigned", "The latest checkpoint that is valid.", { sequence: long, signedAtMs: long })),
  firstUnsigned: nullable(ChainPoint),
  late: list(LateRange),
  pin: nullable(enumeration("PinState", PIN_STATES)),
});
export type ChainReport = Infer<typeof ChainReport>;

export const CallCounts = record("CallCounts", "Numbers of calls, by verdict.", {
  allow: long,
  monitor: long,
  warn: long,
  requireApproval: long,
  block: long,
});
export type CallCounts = Infer<typeof CallCounts>;

export const NamedCounts = record("NamedCounts", "The numbers of calls for one rule or one agent.", {
  name: string,
  counts: CallCounts,
});
export type NamedCounts = Infer<typeof NamedCounts>;

export const INDEX_STATES = ["current", "catching_up", "failing"] as const;

const paging = { filter: AuditFilter, cursor: nullable(string) };

export const AUDIT_QUERIES = [
  record("SearchAudit", "A page of audit events, newest first.", { ...paging, limit: long }),
  record("FollowAudit", "The audit events from a cursor on, oldest first. It does not wait.", {
    ...paging,
    limit: long,
  }),
  record("ExportAudit", "A page of an export, which ends where the log did at its first page.", {
    ...paging,
    format: enumeration("ExportFormat", EXPORT_FORMATS),
  }),
  record("VerifyChain", "Asks for one step of a verification. The first step has no cursor, and may have a pin.", {
    cursor: nullable(string),
    pin: nullable(Pin),
  }),
  record("ShowCheckpoint", "The tenant's latest signed checkpoint.", {}),
  record("SummariseAudit", "Asks for counts of calls. Its times are whole minutes.", {
    sinceMs: long,
    untilMs: long,
    bucketMs: long,
    /** The most rules, and the most agents, to count by name. */
    limit: long,
  }),
  record("ShowIndex", "Asks how far the audit index is behind the log, without waiting for it.", {}),
] as const;

const AuditAnswer = oneOf(
  record("AuditFound", "A page of events, as gzipped lines.", {
    lines: Sealed,
    next: nullable(string),
    /** A cursor at `endOffset`, which the index had reached. */
    latest: string,
    endOffset: long,
  }),
  record("ChainStepped", "The verification goes on from the cursor.", { cursor: string, read: long, toRead: long }),
  record("ChainVerified", "The verification has ended.", { report: ChainReport, publicKey: bytes }),
  record("CheckpointFound", "A checkpoint, with the key that signed it.", pinFields),
  record("AuditSummarised", "Counts of calls. Each list has the most calls first.", {
    totals: CallCounts,
    buckets: list(CallCounts),
    rules: list(NamedCounts),
    agents: list(NamedCounts),
    tools: list(
      record("ToolSeen", "A tool that appeared in a call or an output.", {
        tool: string,
        route: string,
        calls: long,
      }),
    ),
    /** The `lumped` counts are of what was counted under no name. */
    lumpedRules: long,
    lumpedAgents: long,
    lumpedTools: long,
    lastCallMs: nullable(long),
    allowedAgainstPolicy: nullable(long),
  }),
  record("IndexFound", "The state of the audit index. The backlog is counted in decisions.", {
    state: enumeration("ViewState", INDEX_STATES),
    backlog: long,
  }),
  record("AuditRefused", "Why there is no answer.", {
    reason: enumeration("AuditRefusalReason", ["invalid", "none", "gone", "unavailable"]),
    message: string,
  }),
);
export type AuditAnswer = Infer<typeof AuditAnswer>;

export const AuditAnswered = record("AuditAnswered", "The reply to any query of the audit.", { answer: AuditAnswer });
