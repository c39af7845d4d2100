/** The records of mandates, their runs and receipts, and the gateway's upstreams. */

import { enumeration, type Infer, list, long, nullable, record, string } from "../builder.ts";
import { Sealed } from "./vocabulary.ts";

export const Permission = record("Permission", "What a run may call. All four fields must match.", {
  /** Each field is a name, or a prefix and `*`. */
  route: string,
  tool: string,
  action: string,
  resourceKind: string,
});
export type Permission = Infer<typeof Permission>;

const Budget = record("Budget", "How many of the calls that match may be made, by all of a mandate's runs.", {
  on: Permission,
  callsMax: long,
});

export const MandateTerms = record("MandateTerms", "The parts of a mandate that never change.", {
  id: string,
  agent: string,
  role: nullable(string),
  owner: nullable(string),
  purpose: string,
  permissions: list(Permission),
  budgets: list(Budget),
});

export const Mandate = record("Mandate", "Authority for one purpose. Its runs share one session.", {
  terms: MandateTerms,
  policyVersion: long,
  openRuns: list(record("OpenRun", "A run that has not been ended.", { id: string, expiresAtMs: long })),
  revocation: nullable(
    record("Revocation", "Who revoked a mandate, and why.", { by: string, reason: string, atMs: long }),
  ),
  sequence: long,
  issuedAtMs: long,
  expiresAtMs: long,
});
export type Mandate = Infer<typeof Mandate>;

export const RUN_ENDINGS = ["COMPLETED", "FAILED", "CANCELLED", "ABANDONED", "REVOKED"] as const;
export const RunEnding = enumeration("RunEnding", RUN_ENDINGS);
export type RunEnding = Infer<typeof RunEnding>;

export const RunProof = record("RunProof", "Shows that a caller has a run's token, by the token's keyed digest.", {
  runId: string,
  digest: string,
});
export type RunProof = Infer<typeof RunProof>;

export const Run = record("Run", "One agent's share of a mandate. `ancestors` and `agents` go from the root down.", {
  id: string,
  mandateId: string,
  ancestors: list(string),
  agents: list(string),
  retryOf: nullable(string),
  runtimeInstanceId: string,
  permissions: list(Permission),
  tokenDigest: string,
  keyId: nullable(string),
  ending: nullable(RunEnding),
  sequence: long,
  issuedAtMs: long,
  expiresAtMs: long,
  endedAtMs: nullable(long),
});
export type Run = Infer<typeof Run>;

export const Usage = record("Usage", "A mandate's count of active runs' receipts, and what is spent of each budget.", {
  mandateId: string,
  receipts: long,
  spent: list(long),
});
export type Usage = Infer<typeof Usage>;

export const Tally = record("Tally", "A mandate's count of calls to a tool, of runs, or of ended runs' refusals.", {
  calls: long,
});

export const DENIAL_CODES = [
  "RUN_INACTIVE",
  "SCOPE_DENIED",
  "BUDGET_EXHAUSTED",
  "INVALID_REFERENCE",
  "FLOW_DENIED",
  "APPROVAL_REQUIRED",
] as const;
export const DenialCode = enumeration("DenialCode", DENIAL_CODES);
export type DenialCode = Infer<typeof DenialCode>;

export const Receipt = record("Receipt", "One call under a mandate. It holds no argument, result or token.", {
  id: string,
  sequence: long,
  atMs: long,
  mandateId: string,
  runId: string,
  call: Permission,
  code: nullable(DenialCode),
  ruleId: nullable(string),
  reason: string,
  outcome: enumeration("ReceiptOutcome", ["PENDING", "SUCCEEDED", "FAILED", "NOT_INVOKED"]),
  causedBy: list(string),
  inputAliases: list(string),
  argumentBytes: long,
  resultSummary: nullable(string),
  counterBefore: long,
  counterAfter: long,
  policyVersion: long,
});
export type Receipt = Infer<typeof Receipt>;

export const Upstream = record("Upstream", "An MCP server behind a route. Its URL and headers are sealed, as JSON.", {
  route: string,
  transport: enumeration("UpstreamTransport", ["http", "sse"]),
  address: Sealed,
  timeoutSeconds: long,
});
export type Upstream = Infer<typeof Upstream>;
