/** The snapshot topics: which entities each holds, and how they are written and read. */

import { entityKey, parseEntityKey } from "@headgate/engine/state";
import type { NewRecord } from "@headgate/log";
import { type Entity, type EntityKind, Undecodable } from "@headgate/schemas";
import type { Topics } from "./decisions.ts";

/**
 * In the order in which a snapshot's marker is written. A rebuild trusts the marker in `lineage` for all three, so that
 * is last.
 */
export const SNAPSHOT_TOPICS = ["control", "approvals", "lineage"] as const;
export type SnapshotTopic = (typeof SNAPSHOT_TOPICS)[number];

/** One version of one entity. Each has a record key of its own, so a late write can never erase a newer one. */
export type Revision = { readonly key: string; readonly version: number };

/** A null entity is a tombstone: that revision was superseded, or has expired. */
export type SnapshotEntry = Revision & { readonly entity: Entity | null };

/**
 * The key of the marker that ends a snapshot, which is stored as a `Checkpoint` entity. Each snapshot topic has one for
 * each partition.
 */
export const SNAPSHOT_MARKER_KEY = entityKey("", "Checkpoint");

/**
 * The few kinds that other services need have topics of their own, so that those services never read all of `lineage`.
 */
const KINDS = new Map<EntityKind, SnapshotTopic>([
  ["Tenant", "control"],
  ["ApiKey", "control"],
  ["Agent", "control"],
  ["PolicyVersion", "control"],
  ["Shadow", "control"],
  ["AuditEntry", "control"],
  ["SigningKey", "control"],
  ["IdentityProvider", "control"],
  ["SignInProvider", "control"],
  ["SignIns", "control"],
  ["Upstream", "control"],
  ["Sink", "control"],
  ["Request", "approvals"],
  ["Mandate", "approvals"],
  ["Run", "approvals"],
  ["Usage", "approvals"],
  ["Receipt", "approvals"],
]);
/** The same map, typed so that any string can be looked up. */
const TOPICS_BY_KIND: ReadonlyMap<string, SnapshotTopic> = KINDS;

/** The topic that holds the entity with this key. */
export function snapshotTopicOf(key: string): SnapshotTopic {
  return TOPICS_BY_KIND.get(parseEntityKey(key).kind) ?? "lineage";
}

/** The kinds of entity that a topic holds. */
export function kindsIn(topic: Exclude<SnapshotTopic, "lineage">): EntityKind[] {
  return [...KINDS].flatMap(([kind, home]) => (home === topic ? [kind] : []));
}

/** Encodes a revision, or its tombstone. */
export function snapshotRecord({ codecs }: Topics, topic: SnapshotTopic, entry: SnapshotEntry): NewRecord {
  return { key: `${entry.key}@${entry.version}`, value: entry.entity && codecs[topic].encode(entry.entity) };
}

/**
 * Reads until the topic stops growing. A revision that compaction removed while we read was superseded by one further
 * on, perhaps past the end that we first saw.
 */
export async function* readSnapshot(
  { log, codecs }: Topics,
  at: { readonly topic: SnapshotTopic; readonly partition: number },
  signal: AbortSignal,
): AsyncGenerator<readonly SnapshotEntry[]> {
  let { start: from, end: until } = await log.bounds(at);
  while (from < until) {
    for await (const { records } of log.read(at, { from, until, signal })) {
      const decoded = await codecs[at.topic].decodeAll(records);
      yield decoded.flatMap(([record, entity]): SnapshotEntry[] => {
        const revision = revisionOf(record.key);
        if (!revision) return [];
        const { key, version } = revision;
        if (record.value === null) return [{ key, version, entity: null }];
        if (!(entity instanceof Undecodable)) return [{ key, version, entity }];
        throw new Error(`${at.topic}[${at.partition}] offset ${record.offset} cannot be read: ${entity.reason}`);
      });
    }
    signal.throwIfAborted();
    [from, until] = [until, (await log.bounds(at)).end];
  }
}

function revisionOf(recordKey: string): Revision | null {
  const [, key, version] = /^([^/]*\/\w+\/.*)@(\d+)$/s.exec(recordKey) ?? [];
  return key === undefined ? null : { key, version: Number(version) };
}
