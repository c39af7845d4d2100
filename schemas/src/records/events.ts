import { boolean, enumeration, type Infer, list, long, nullable, oneOf, record, string } from "../builder.ts";
import { Assessment, Call, Output } from "./calls.ts";
import { AgentProfile, NewKey, RolePermission } from "./entities.ts";
import { MandateTerms, Permission, RunEnding, RunProof, Upstream } from "./mandates.ts";
import { fingerprints, OutputFindings } from "./provenance.ts";
import { SignInTerms } from "./sign-ins.ts";
import { SinkTerms } from "./sinks.ts";
import { IdentityProvider, SigningKey, TokenSubject } from "./tokens.ts";
import { AgentStatus, EventId, Mode, Sealed } from "./vocabulary.ts";

const AgentPatch = record("AgentPatch", "The parts of a profile to replace. Null leaves a part as it is.", {
  name: nullable(string),
  description: nullable(string),
  status: nullable(AgentStatus),
  tools: nullable(list(string)),
  rolePermissions: nullable(list(RolePermission)),
  agentPermissionsJson: nullable(string),
});
export type AgentPatch = Infer<typeof AgentPatch>;

const EventBody = oneOf(
  record("CallRequested", "An agent asked to make a call.", { call: Call }),
  record("CallDegraded", "The front answered a call itself. This supersedes any late verdict.", {
    call: Call,
    supersedes: EventId,
    allowed: boolean,
    reason: string,
  }),
  record("OutputScanned", "The recorder read an output whole.", {
    output: Output,
    tags: list(string),
    findings: nullable(OutputFindings),
  }),
  record("OutputOverdue", "An output's scan did not land in time.", { output: Output, scan: EventId }),
  record("PromptGiven", "A harness reported what a user asked for. Its text is never logged.", {
    agent: string,
    session: string,
    fingerprints,
  }),
  record("ItemCleared", "An admin asked to drop the labels of one name in a store.", { store: string, item: long }),
  record("SessionInspected", "Someone asked what a session holds.", { session: string }),
  record("Probed", "A front asked whether the partition has a decider.", {}),
  record("SessionCleared", "An admin asked to forget a session's reads.", { session: string }),
  record("PolicySaved", "A valid policy, as normalised JSON.", {
    document: string,
    restoredFrom: nullable(long),
    /** Only while this version is in force. */
    ifVersion: nullable(long),
  }),
  record("PolicyDeleted", "An admin removed the policy.", { ifVersion: nullable(long) }),
  record("ShadowSet", "A policy to try beside the one in force. Null removes it.", {
    document: nullable(string),
    isEnforced: boolean,
  }),
  record("ShadowPromoted", "The shadow is to become the policy. With a sequence, only if it is still that one.", {
    sequence: nullable(long),
    /** Even over a policy that was saved after the shadow was set. */
    isForced: boolean,
  }),
  record("ActionTaken", "An admin did something that changes no entity, and belongs in the audit.", {
    action: string,
    target: string,
    detail: string,
  }),
  record("AgentRegistered", "An admin added an agent.", { agent: string, profile: AgentProfile }),
  record("AgentUpdated", "An admin changed an agent.", { agent: string, patch: AgentPatch }),
  record("AgentRemoved", "An admin removed an agent.", { agent: string }),
  record("TenantCreated", "The operator added a tenant.", { name: string, keyringId: string, keys: list(NewKey) }),
  record("TenantModeSet", "An admin switched the whole tenant's mode.", { mode: Mode }),
  record("KeyCreated", "An admin or the operator issued a key.", { key: NewKey }),
  record("KeyRevoked", "An admin or the operator revoked a key.", { keyId: string }),
  record("ActionRefused", "A key tried what its scope forbids.", { action: string, target: string, reason: string }),
  record("LossAccepted", "The operator went on without records that were damaged.", { file: string, detail: string }),
  record("VoteCast", "Someone approved or denied a request. An approver's key votes as itself, whoever is named.", {
    requestId: string,
    approves: boolean,
    approver: string,
    reason: string,
  }),
  record("RequestOverdue", "By the approvals service's clock, a request has run out.", { requestId: string }),
  record("FindingDismissed", "An admin called tags false, on `count` of the reads that one fact stands for.", {
    session: string,
    factSequence: long,
    tags: nullable(list(string)),
    count: long,
    reason: string,
  }),
  record("SigningKeyPublished", "A service will sign with this key.", { key: SigningKey, keptMs: long }),
  record("IdentityProviderSet", "Null removes it.", { provider: nullable(IdentityProvider) }),
  record("SignInProviderSet", "Null removes it.", { terms: nullable(SignInTerms) }),
  record("KeySignedIn", "A browser showed the sender's key. The digest is of its cookie.", {
    digest: string,
    ttlMs: long,
  }),
  record("PersonSignedIn", "That save of the provider vouched for a person.", {
    key: NewKey,
    providerSequence: long,
    digest: string,
    ttlMs: long,
  }),
  record("SignInsEnded", "With no digest, all of that key's.", { keyId: string, digest: nullable(string) }),
  record("AgentTokenRequested", "A harness asked for an agent's token.", { token: TokenSubject }),
  record("InstanceRevoked", "Someone ended an instance's tokens and capabilities.", {
    instance: string,
    reason: string,
  }),
  record("CapabilityPresented", "A tool server asked to spend one. The refusal is the front's, if it had one.", {
    id: string,
    refusal: nullable(string),
    flowControlOff: boolean,
    /** Of the capability's arguments, once the decider has asked for a new one. */
    assessment: nullable(Assessment),
    deadlineMs: nullable(long),
  }),
  record("CapabilityRevoked", "Someone ended one capability.", { id: string, reason: string }),
  record("UpstreamSet", "An admin set a route's server. Null removes it.", {
    route: string,
    upstream: nullable(Upstream),
  }),
  record("SinkSet", "An admin set where audit events go. Null terms remove the sink.", {
    id: string,
    terms: nullable(SinkTerms),
    sinceMs: nullable(long),
  }),
  record("SinkAdjusted", "Null leaves a part as it is.", {
    id: string,
    filterJson: nullable(string),
    isEnabled: nullable(boolean),
  }),
  record("MandateIssued", "With no version, it pins the policy in force.", {
    terms: MandateTerms,
    policyVersion: nullable(long),
    ttlMs: long,
  }),
  record("MandateRevoked", "Someone ended a mandate and all its runs.", {
    id: string,
    by: nullable(string),
    reason: string,
  }),
  record(
    "RunRequested",
    "`from` is the mandate, the parent or the run to retry. `by` is the asker, if that is a run.",
    {
      id: string,
      start: enumeration("RunStart", ["new", "delegation", "retry"]),
      from: string,
      by: nullable(RunProof),
      agent: nullable(string),
      permissions: nullable(list(Permission)),
      runtimeInstanceId: string,
      tokenDigest: string,
      ttlMs: long,
    },
  ),
  record("RunEnded", "Someone ended a run and all below it.", {
    id: string,
    ending: RunEnding,
    by: nullable(RunProof),
    reason: string,
  }),
  record("RunInspected", "Someone asked how a run stands.", { id: string, by: nullable(RunProof) }),
);
export type EventBody = Infer<typeof EventBody>;
export type BodyOf<Kind extends EventBody["kind"]> = Extract<EventBody, { kind: Kind }>;

export const EventMetadata = record(
  "EventMetadata",
  "Where an event came from. The operator and the services have no key id.",
  {
    tenant: string,
    id: EventId,
    keyId: nullable(string),
    traceparent: nullable(string),
  },
);
export type EventMetadata = Infer<typeof EventMetadata>;

export const ToolEvent = record("ToolEvent", "One input to a tenant's stream.", {
  metadata: EventMetadata,
  body: EventBody,
});
export type ToolEvent = Infer<typeof ToolEvent>;

export const TagPattern = record("TagPattern", "A tenant's own DLP pattern, in RE2 syntax.", {
  tag: string,
  pattern: string,
});
export type TagPattern = Infer<typeof TagPattern>;

const ScanRequest = record("ScanRequest", "What the recorder needs beside the text.", {
  output: Output,
  patterns: list(TagPattern),
  /** What the policy and its shadow ask of this tool's outputs. */
  selectorsJson: nullable(string),
});

export const OutputChunk = record(
  "OutputChunk",
  "A piece of an output's JSON text. The metadata is that of the OutputScanned event to come; piece 0 has the order.",
  { metadata: EventMetadata, index: long, count: long, request: nullable(ScanRequest), text: Sealed },
);
export type OutputChunk = Infer<typeof OutputChunk>;
