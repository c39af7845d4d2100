import { hash } from "node:crypto";
import { entityKey, evolve, isKind, type State } from "@headgate/engine";
import { type LogAccess, landedInPlace, partitionOf, type ReadOptions } from "@headgate/log";
import { type Codecs, type Decision, type Entity, tenantKey, Undecodable } from "@headgate/schemas";
import { LRUCache } from "lru-cache";

/** The log, and the means to read and write its values. */
export type Topics<L extends LogAccess = LogAccess> = { readonly log: L; readonly codecs: Codecs };

export type Encoded = { readonly decision: Decision; readonly bytes: Buffer };
export type Committed = Encoded & { readonly offset: number };

/** Takes an entity's new value, and the version that it had before the decision. */
export type SetEntity = (key: string, entity: Entity, previousVersion: number | null) => void;

const NO_DECISION_YET = Buffer.alloc(32);

/** Hashing a name takes as long as encoding a call. */
const placed = new LRUCache<string, { readonly count: number; readonly partition: number }>({ max: 10_000 });

export function tenantPartition(log: LogAccess, tenant: string): number {
  const count = log.partitionCount("tool-events");
  const known = placed.get(tenant);
  if (known?.count === count) return known.partition;
  const partition = partitionOf(tenantKey(tenant), count);
  placed.set(tenant, { count, partition });
  return partition;
}

/** The decisions that count: those that landed where their writer meant them to. `mayMatter` spares decoding some. */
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

export function hashDecision(bytes: Buffer): Buffer {
  // Asked for a buffer, `hash` gives each one memory of its own, which costs more than the hashing.
  return Buffer.from(hash("sha256", bytes, "binary"), "binary");
}

/** Where the tenant's next decision joins its chain. */
export function nextLink(state: State, tenant: string): Pick<Decision, "sequence" | "previousHash"> {
  const head = state(entityKey(tenant, "Head"));
  const previousHash = isKind(head?.state, "Head") ? head.state.hash : NO_DECISION_YET;
  return { sequence: (head?.version ?? 0) + 1, previousHash };
}

export function keysChangedBy({ tenant, changes }: Decision): string[] {
  return [entityKey(tenant, "Head"), ...changes.map(({ entity }) => entity)];
}

export function foldDecision({ decision, bytes }: Encoded, state: State, set: SetEntity): void {
  const head = {
    entity: entityKey(decision.tenant, "Head"),
    previousVersion: decision.sequence - 1 || null,
    expiresAtMs: null,
    change: { kind: "Replaced", state: { kind: "Head", hash: hashDecision(bytes) } },
  } as const;
  for (const change of [head, ...decision.changes]) {
    const held = state(change.entity);
    // A decision does not name a version that had expired. If it is being folded again, that version is not held
    // either, and stays in the snapshot until a view is next rebuilt.
    const expiredVersion = held && held.version < decision.sequence ? held.version : null;
    set(change.entity, evolve(held, change, decision), change.previousVersion ?? expiredVersion);
  }
}
