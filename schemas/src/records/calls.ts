/** The records of a tool call and of its output, as a front logs them. */

import { boolean, enumeration, type Infer, list, long, nullable, record, string } from "../builder.ts";
import { RunProof } from "./mandates.ts";
import { ArgumentFindings } from "./provenance.ts";
import { Ancestry, NewReference } from "./references.ts";
import { Exposure, Path, Sealed } from "./vocabulary.ts";

export const ToolUse = record("ToolUse", "Who used which tool.", {
  agent: string,
  session: nullable(string),
  /** If set, the read is also remembered in this session, which is the key's own. */
  keySession: nullable(string),
  user: nullable(string),
  instance: nullable(string),
  tool: string,
  route: string,
  toolCallId: string,
  argumentsDigest: nullable(string),
  path: Path,
});
export type ToolUse = Infer<typeof ToolUse>;

export const Assessment = record("Assessment", "What a front found in a call's arguments.", {
  /** The assessment is valid only under this version of the policy. */
  policyVersion: long,
  exposure: Exposure,
  findings: nullable(ArgumentFindings),
});
export type Assessment = Infer<typeof Assessment>;

const FoundReferences = record("FoundReferences", "The reference tokens that a front found in a call's arguments.", {
  /** The policies' `takes` entries that the front looked for, as JSON. */
  takesJson: string,
  tokens: list(
    record("FoundToken", "One token and its place. The id is the token's SHA-256.", {
      path: list(string),
      id: string,
      referenceKind: string,
    }),
  ),
  fault: nullable(enumeration("ReferenceFault", ["not_a_token", "too_many"])),
  /** The assessments were made of the tokens, and not of the values behind them. */
  hasReadTokens: boolean,
});
export type FoundReferences = Infer<typeof FoundReferences>;

export const ProofKind = enumeration("ProofKind", ["approval_grant", "approval_request"]);

const Proof = record("Proof", "A claim that a call was approved. The front has checked a grant's signature.", {
  via: ProofKind,
  requestId: string,
  grantId: nullable(string),
  expiresAtMs: nullable(long),
  refusal: nullable(string),
});
export type Proof = Infer<typeof Proof>;

const Mint = record("Mint", "A call's request for a capability. The sealed resource is a JSON object's `resource`.", {
  resource: Sealed,
  resourceDigest: string,
  ttlMs: long,
});

const Consent = record("Consent", "The rules that people have agreed to, and how many people.", {
  rules: list(string),
  approvals: long,
});
export type Consent = Infer<typeof Consent>;

export const Call = record("Call", "A tool call that waits for a verdict.", {
  use: ToolUse,
  role: nullable(string),
  agentHeader: nullable(string),
  tokenKeyId: nullable(string),
  workflow: string,
  inputSources: list(string),
  arguments: Sealed,
  assessment: nullable(Assessment),
  flowControlOff: boolean,
  proof: nullable(Proof),
  mint: nullable(Mint),
  run: nullable(RunProof),
  /** Set if this is a later round of a call that was already allowed. */
  resumes: nullable(Consent),
  /** The assessment under the policy of the call's mandate, if that is not the current one. */
  pinnedAssessment: nullable(Assessment),
  references: nullable(FoundReferences),
  /** When the front will stop waiting for a verdict, by its own clock. */
  deadlineMs: nullable(long),
});
export type Call = Infer<typeof Call>;

const CallCompletion = record("CallCompletion", "How a call through the gateway ended.", {
  receiptId: nullable(string),
  isFailure: boolean,
  summary: string,
  inherited: Ancestry,
  /** The references that were put into its result. */
  references: list(NewReference),
});
export type CallCompletion = Infer<typeof CallCompletion>;

export const Masking = record("Masking", "What a front replaced with placeholders before the model got an output.", {
  /** How many values, if every value was masked. */
  values: nullable(long),
  findings: list(
    record("MaskedFindings", "A tag that was to be masked, and how often it was found.", { tag: string, count: long }),
  ),
  /** What a scan found in the output before it was masked. */
  originalTags: list(string),
  /** Why masking failed. */
  failure: nullable(string),
});
export type Masking = Infer<typeof Masking>;

export const Output = record("Output", "A tool's output, without its text.", {
  use: ToolUse,
  arguments: nullable(Sealed),
  completion: nullable(CallCompletion),
  /** Whether its caller would give the model a masked output in its place. */
  isReplaceable: nullable(boolean),
  masking: nullable(Masking),
});
export type Output = Infer<typeof Output>;
