/** Reads committed decisions from the log, and folds them into state. */

import { hash } from "node:crypto";
import { evolve, type State } from "@headgate/engine";
import { entityKey, isKind } from "@headgate/engine/state";
import { type LogAccess, landedInPlace, partitionOf, type ReadOptions } from "@headgate/log";
import { type Codecs, type Decision, type Entity, tenantKey, Undecodable } from "@headgate/schemas";
import { LRUCache } from "lru-cache";

/** The log, with the codecs that read and write its values. */
export type Topics<L extends LogAccess = LogAccess> = { readonly log: L; readonly codecs: Codecs };

/** A decision with its bytes, whose hash links it to the tenant's next decision. */
export type Encoded = { readonly decision: Decision; readonly bytes: Buffer };
/** A decision that is in the log at this offset. */
export type Committed = Encoded & { readonly offset: number };

/** Takes an entity's new value, and the version that it had before the decision. */
export type SetEntity = (key: string, entity: Entity, previousVersion: number | null) => void;

const NO_DECISION_YET = Buffer.alloc(32);

/** Each tenant's partition is cached, because hashing its name takes as long as encoding a call. */
const partitions = new LRUCache<string, { readonly count: number; readonly partition: number }>({ max: 10_000 });

/** The partition that holds a tenant's events and decisions. */
export function tenantPartition(log: LogAccess, tenant: string): number {
  const count = log.partitionCount("tool-events");
  const known = partitions.get(tenant);
  if (known?.count === count) return known.partition;
  const partition = partitionOf(tenantKey(tenant), count);
  partitions.set(tenant, { count, partition });
  return partition;
}

/**
 * Reads the committed decisions, and skips those that a fenced writer left at the wrong offset. If `mayMatter` returns
 * false for a record's bytes, the record is skipped without being decoded.
 */
export async function* readDecisions(
  { log, codecs }: Topics,
  partition: number,
  options: ReadOptions,
  mayMatter: (bytes: Buffer) => boolean = () => true,
): AsyncGenerator<{ readonly committed: readonly Committed[]; readonly nextOffset: number }> {
  for await (const { records, nextOffset } of log.read({ topic: "decisions", partition }, options)) {
    const counted = records.filter((record) => landedInPlace(record) && (!record.value || mayMatter(record.value)));
    const decoded = await codecs.decisions.decodeAll(counted);
    const committed = decoded.map(([{ offset, value }, decision]) => {
      if (!(decision instanceof Undecodable) && value) return { decision, bytes: value, offset };
      // To skip a committed decision would be to forget a read.
      const reason = decision instanceof Undecodable ? decision.reason : "it has no value";
      throw new Error(`decisions[${partition}] offset ${offset} cannot be read: ${reason}`);
    });
    yield { committed, nextOffset };
  }
}

/** The SHA-256 of a decision's bytes. */
export function hashDecision(bytes: Buffer): Buffer {
  // When asked for a buffer, `hash` allocates new memory for each result, which costs more than the hashing.
  return Buffer.from(hash("sha256", bytes, "binary"), "binary");
}

/** The sequence number and previous hash of the tenant's next decision. */
export function nextLink(state: State, tenant: string): Pick<Decision, "sequence" | "previousHash"> {
  const head = state(entityKey(tenant, "Head"));
  const previousHash = isKind(head?.state, "Head") ? head.state.hash : NO_DECISION_YET;
  return { sequence: (head?.version ?? 0) + 1, previousHash };
}

/** The keys of the entities that folding this decision will read and write. */
export function keysChangedBy({ tenant, changes }: Decision): string[] {
  return [entityKey(tenant, "Head"), ...changes.map(({ entity }) => entity)];
}

/** Applies a decision's changes to the state, and moves the head of the tenant's chain. */
export function foldDecision({ decision, bytes }: Encoded, state: State, set: SetEntity): void {
  const head = {
    entity: entityKey(decision.tenant, "Head"),
    previousVersion: decision.sequence - 1 || null,
    expiresAtMs: null,
    change: { kind: "Replaced", state: { kind: "Head", hash: hashDecision(bytes) } },
  } as const;
  for (const change of [head, ...decision.changes]) {
    const stored = state(change.entity);
    // A decision does not name a version that had expired. If it is being folded again, that version is gone from the state
    // too, and stays in the snapshot until the state store is next rebuilt.
    const expiredVersion = stored && stored.version < decision.sequence ? stored.version : null;
    set(change.entity, evolve(stored, change, decision), change.previousVersion ?? expiredVersion);
  }
}
