/** The records of the `tool-events` and `tool-outputs` topics: everything that can happen to a tenant. */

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
  record("CallDegraded", "A front answered a call itself, during an outage. This supersedes any late verdict.", {
    call: Call,
    supersedes: EventId,
    allowed: boolean,
    reason: string,
  }),
  record("OutputScanned", "The recorder has scanned an output.", {
    output: Output,
    tags: list(string),
    findings: nullable(OutputFindings),
  }),
  record("OutputOverdue", "An output's scan did not finish in time.", { output: Output, scan: EventId }),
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
    /** If set, the save happens only while this version is in force. */
    ifVersion: nullable(long),
  }),
  record("PolicyDeleted", "An admin removed the policy.", { ifVersion: nullable(long) }),
  record("ShadowSet", "A policy to try beside the one in force. Null removes it.", {
    document: nullable(string),
    isEnforced: boolean,
  }),
  record("ShadowPromoted", "The shadow is to become the policy. With a sequence, only if it is still that one.", {
    sequence: nullable(long),
    /** If true, it also replaces a policy that was saved after the shadow was set. */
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
  record("RequestOverdue", "An approval request has expired, by the approvals service's clock.", { requestId: string }),
  record("FindingDismissed", "An admin dismissed tags as false, on `count` of the reads that one fact stands for.", {
    session: string,
    factSequence: long,
    tags: nullable(list(string)),
    count: long,
    reason: string,
  }),
  record("SigningKeyPublished", "A service will sign with this key.", { key: SigningKey, keptMs: long }),
  record("IdentityProviderSet", "An admin set the identity provider. Null removes it.", {
    provider: nullable(IdentityProvider),
  }),
  record("SignInProviderSet", "An admin set the sign-in provider. Null removes it.", { terms: nullable(SignInTerms) }),
  record("KeySignedIn", "A browser signed in with the sender's key. The digest is that of its cookie.", {
    digest: string,
    ttlMs: long,
  }),
  record("PersonSignedIn", "A person signed in through the provider that was saved at `providerSequence`.", {
    key: NewKey,
    providerSequence: long,
    digest: string,
    ttlMs: long,
  }),
  record("SignInsEnded", "Ends one sign-in or, with no digest, all of that key's.", {
    keyId: string,
    digest: nullable(string),
  }),
  record("AgentTokenRequested", "A harness asked for an agent's token.", { token: TokenSubject }),
  record("InstanceRevoked", "Someone ended an instance's tokens and capabilities.", {
    instance: string,
    reason: string,
  }),
  record("CapabilityPresented", "A tool server asked to spend a capability.", {
    id: string,
    /** Set if the front has already refused it. */
    refusal: nullable(string),
    flowControlOff: boolean,
    /** A new assessment of the capability's arguments, if the decider has asked for one. */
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
  record("SinkAdjusted", "An admin changed a sink's filter or paused it. Null leaves a part as it is.", {
    id: string,
    filterJson: nullable(string),
    isEnabled: nullable(boolean),
  }),
  record("MandateIssued", "Someone issued a mandate. With no version, it pins the policy in force.", {
    terms: MandateTerms,
    policyVersion: nullable(long),
    ttlMs: long,
  }),
  record("MandateRevoked", "Someone ended a mandate and all its runs.", {
    id: string,
    by: nullable(string),
    reason: string,
  }),
  record("RunRequested", "Someone asked for a run. `by` is set if that was another run.", {
    id: string,
    start: enumeration("RunStart", ["new", "delegation", "retry"]),
    /** The mandate, the parent run, or the run to retry. */
    from: string,
    by: nullable(RunProof),
    agent: nullable(string),
    permissions: nullable(list(Permission)),
    runtimeInstanceId: string,
    tokenDigest: string,
    ttlMs: long,
  }),
  record("RunEnded", "Someone ended a run and all below it.", {
    id: string,
    ending: RunEnding,
    by: nullable(RunProof),
    reason: string,
  }),
  record("RunInspected", "Someone asked for a run's status.", { id: string, by: nullable(RunProof) }),
);
export type EventBody = Infer<typeof EventBody>;
export type BodyOf<Kind extends EventBody["kind"]> = Extract<EventBody, { kind: Kind }>;

export const EventMetadata = record("EventMetadata", "Who sent an event.", {
  tenant: string,
  id: EventId,
  /** The operator and the services have no key. */
  keyId: nullable(string),
  traceparent: nullable(string),
});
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

const ScanRequest = record("ScanRequest", "What the recorder needs besides the text.", {
  output: Output,
  patterns: list(TagPattern),
  /** The selectors that the policy and its shadow have for this tool's outputs. */
  selectorsJson: nullable(string),
});

export const OutputChunk = record(
  "OutputChunk",
  "A piece of an output's JSON text. The metadata is that of the OutputScanned event to come. Piece 0 has the request.",
  { metadata: EventMetadata, index: long, count: long, request: nullable(ScanRequest), text: Sealed },
);
export type OutputChunk = Infer<typeof OutputChunk>;
