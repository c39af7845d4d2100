/** The entities that make up a tenant's state. The snapshot topics and the state store hold them. */

import { boolean, bytes, enumeration, type Infer, list, long, nullable, oneOf, record, string } from "../builder.ts";
import { Backlog, Hold, Request } from "./approvals.ts";
import { Mandate, Receipt, Run, Tally, Upstream, Usage } from "./mandates.ts";
import { Origins, StoredItem } from "./provenance.ts";
import { Reference } from "./references.ts";
import { SignInProvider, SignIns } from "./sign-ins.ts";
import { Sink } from "./sinks.ts";
import { Capability, IdentityProvider, Instance, SigningKey } from "./tokens.ts";
import { AgentStatus, Classification, Evidence, KeyScope, Mode, Path } from "./vocabulary.ts";

const Tenant = record("Tenant", "A tenant's settings and counters.", {
  name: string,
  mode: Mode,
  keyringId: string,
  createdAtMs: long,
  adminKeys: long,
  sinks: long,
  actionsDone: long,
  actionsRefused: long,
});

export const NewKey = record("NewKey", "An API key. Only its keyed digest is stored.", {
  id: string,
  name: string,
  scope: KeyScope,
  agent: nullable(string),
  digest: string,
  fromEnvironment: boolean,
  /** It stands for someone whom the sign-in provider named, and has no secret. */
  isPerson: boolean,
});
export type NewKey = Infer<typeof NewKey>;

const ApiKey = record("ApiKey", "A key and its lifetime. A revoked key is kept.", {
  key: NewKey,
  createdAtMs: long,
  revokedAtMs: nullable(long),
  /** The sequence of the decision that created the key. It is null if engine version 1 did. */
  sequence: nullable(long),
});

export const RolePermission = record("RolePermission", "The tools that one role may use.", {
  role: string,
  tools: list(string),
});

export const AgentProfile = record("AgentProfile", "An agent's settings, which an admin gives.", {
  name: string,
  description: string,
  status: AgentStatus,
  tools: list(string),
  rolePermissions: list(RolePermission),
  agentPermissionsJson: string,
});
export type AgentProfile = Infer<typeof AgentProfile>;

export const Agent = record("Agent", "A registered agent.", {
  id: string,
  profile: AgentProfile,
  createdAtMs: long,
  updatedAtMs: long,
  /** Null until its first allowed call or output. It is `missing` from that call until it reports an output. */
  outputs: nullable(enumeration("OutputReporting", ["missing", "reported"])),
});
export type Agent = Infer<typeof Agent>;

const PolicyVersion = record("PolicyVersion", "One save. The document is normalised JSON, or null for a deletion.", {
  version: long,
  document: nullable(string),
  restoredFrom: nullable(long),
  savedAtMs: long,
  keyId: nullable(string),
});

const Shadow = record("Shadow", "A policy that is tried on the calls after this sequence, and answers none.", {
  document: string,
  isEnforced: boolean,
  sequence: long,
  setAtMs: long,
  /** The version of the policy in force when the shadow was set. */
  policyVersion: long,
});

export const AuditEntry = record("AuditEntry", "An admin action, done or refused.", {
  sequence: long,
  atMs: long,
  action: string,
  target: string,
  refused: boolean,
  detail: string,
  keyId: nullable(string),
  keyName: nullable(string),
  keyScope: nullable(KeyScope),
});
export type AuditEntry = Infer<typeof AuditEntry>;

const AwaitedMasking = record("AwaitedMasking", "The labels that a fact keeps once its calls' outputs are masked.", {
  /** The keys of the calls whose masked output has yet to be recorded. */
  calls: list(string),
  classification: nullable(Classification),
  tags: list(string),
});

export const Fact = record("Fact", "A remembered read, with the labels that it had at the time.", {
  tool: string,
  route: string,
  apps: list(string),
  classification: nullable(Classification),
  tags: list(string),
  isUntrusted: boolean,
  awaitedScan: nullable(string),
  evidence: Evidence,
  path: Path,
  toolCallId: string,
  inputSources: list(string),
  principal: nullable(string),
  /** The number of identical reads that it stands for. */
  count: long,
  firstSequence: long,
  sequence: long,
  atMs: long,
  /** The agents whose allowed calls are among these reads. An output adds none. */
  callers: list(string),
  /** True if one of these reads was made under a policy that kept no fingerprints of outputs. */
  lacksFingerprints: nullable(boolean),
  awaitedMasking: nullable(AwaitedMasking),
});
export type Fact = Infer<typeof Fact>;

export const MergedFacts = record("MergedFacts", "Every label of the facts that no longer fit.", {
  count: long,
  apps: list(string),
  classifications: list(Classification),
  tags: list(string),
  isUntrusted: boolean,
  policyVersion: long,
  newest: Fact,
});
export type MergedFacts = Infer<typeof MergedFacts>;

const Lineage = record("Lineage", "What a session or a principal has read, oldest first.", {
  facts: list(Fact),
  merged: nullable(MergedFacts),
});

const Sender = record("Sender", "The event numbers seen from one sender, as inclusive ranges in rising order.", {
  seen: list(record("Range", "An inclusive range of event numbers.", { first: long, last: long })),
});

const Head = record("Head", "The SHA-256 of a tenant's latest decision. Its version is that decision's sequence.", {
  hash: bytes,
});

const Checkpoint = record("Checkpoint", "The marker that ends a snapshot.", {
  /** The snapshot covers every decision before the offset that is this entity's version. */
  nextInputOffset: long,
  clockMs: long,
  /** As in the last decision that it covers, whose time is `clockMs`. */
  unconfirmedMs: nullable(long),
});

const Removed = record("Removed", "Stays in a deleted entity's place, so that a late write cannot revive it.", {});

export const EntityState = oneOf(
  Tenant,
  ApiKey,
  Agent,
  PolicyVersion,
  Shadow,
  AuditEntry,
  Lineage,
  Origins,
  StoredItem,
  Request,
  Hold,
  Backlog,
  SigningKey,
  IdentityProvider,
  SignInProvider,
  SignIns,
  Instance,
  Capability,
  Upstream,
  Sink,
  Mandate,
  Run,
  Usage,
  Tally,
  Receipt,
  Reference,
  Sender,
  Head,
  Checkpoint,
  Removed,
);
export type EntityState = Infer<typeof EntityState>;
export type EntityKind = EntityState["kind"];
export type StateOf<Kind extends EntityKind> = Extract<EntityState, { kind: Kind }>;

export const Entity = record("Entity", "One piece of state. Its version is the decision that last changed it.", {
  version: long,
  expiresAtMs: nullable(long),
  state: EntityState,
});
export type Entity = Infer<typeof Entity>;
