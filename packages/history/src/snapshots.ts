import { entityKey, parseEntityKey } from "@headgate/engine";
import type { NewRecord } from "@headgate/log";
import { type Entity, type EntityKind, Undecodable } from "@headgate/schemas";
import type { Topics } from "./decisions.ts";

export type SnapshotTopic = "control" | "lineage";

/** One version of one entity. Each has a record key of its own, so a late write can never erase a newer one. */
export type Revision = { readonly key: string; readonly version: number };

/** A null entity is a tombstone: that revision was superseded, or has expired. */
export type SnapshotEntry = Revision & { readonly entity: Entity | null };

/** Both topics have one. It belongs to the partition, not to a tenant. */
export const CHECKPOINT_KEY = entityKey("", "Checkpoint");

const CONTROL_KINDS: ReadonlySet<string> = new Set<EntityKind>([
  "Tenant",
  "ApiKey",
  "Agent",
  "PolicyVersion",
  "AuditEntry",
]);

/** `control` holds the little that other services need, so that they never read all of `lineage`. */
export function snapshotTopicOf(key: string): SnapshotTopic {
  return CONTROL_KINDS.has(parseEntityKey(key).kind) ? "control" : "lineage";
}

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
        if (record.value === null) return [{ ...revision, entity: null }];
        if (!(entity instanceof Undecodable)) return [{ ...revision, entity }];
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
