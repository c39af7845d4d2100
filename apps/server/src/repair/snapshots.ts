/** Makes the snapshot topics anew, by folding the decisions that the log still holds. */
import { isKind } from "@headgate/engine";
import {
  CHECKPOINT_KEY,
  foldDecision,
  readDecisions,
  readSnapshot,
  SNAPSHOT_TOPICS,
  snapshotRecord,
  snapshotTopicOf,
  type Topics,
} from "@headgate/event-store";
import type { NewRecord } from "@headgate/log";
import type { Entity } from "@headgate/schemas";

const APPEND_BYTES = 1024 * 1024;
const BEGINNING = { nextInputOffset: 0, clockMs: 0, unconfirmedMs: null };

export type Folded = {
  /** The state at the end of the decisions, with its checkpoint. */
  readonly entities: ReadonlyMap<string, Entity>;
  /** Whether the log holds every decision since its first, so that no old snapshot was needed. */
  readonly isFromStart: boolean;
  /** The wanted revisions, as `key@version`, whose entities the decisions gave in full. */
  readonly rebuilt: ReadonlySet<string>;
};

export async function foldState(topics: Topics, wanted: ReadonlySet<string>): Promise<Folded> {
  const { signal } = new AbortController();
  const { start, end } = await topics.log.bounds({ topic: "decisions", partition: 0 });
  const isFromStart = start === 0 && (await countRecords(topics, end, signal)) === end;
  const entities = isFromStart ? new Map<string, Entity>() : await readSnapshots(topics, signal);
  const old = entities.get(CHECKPOINT_KEY)?.state;
  let { nextInputOffset, clockMs, unconfirmedMs } = isKind(old, "Checkpoint") ? old : BEGINNING;
  const wantedKeys = new Set(Array.from(wanted, (revision) => revision.slice(0, revision.lastIndexOf("@"))));
  const [complete, rebuilt] = [new Set<string>(), new Set<string>()];

  for await (const { committed } of readDecisions(topics, 0, { from: start, until: end, signal })) {
    for (const each of committed) {
      const { sequence, changes, inputOffset, atMs } = each.decision;
      for (const { entity: key, change, previousVersion } of changes) {
        // Where a decision holds the whole entity, it is trusted before the snapshot that was made from it.
        if (change.kind === "Replaced" && entities.get(key)?.version === sequence) entities.delete(key);
        if (wantedKeys.has(key) && (change.kind === "Replaced" || previousVersion === null)) complete.add(key);
      }
      foldDecision(each, entities.get.bind(entities), (key, entity) => {
        entities.set(key, entity);
        const isWhole = complete.has(key) || isKind(entity.state, "Head");
        if (isWhole && wanted.has(`${key}@${sequence}`)) rebuilt.add(`${key}@${sequence}`);
      });
      [nextInputOffset, clockMs, unconfirmedMs] = [inputOffset + 1, atMs, each.decision.unconfirmedMs];
    }
  }
  const inputs = await topics.log.bounds({ topic: "tool-events", partition: 0 });
  const state = {
    kind: "Checkpoint",
    nextInputOffset: Math.min(nextInputOffset, inputs.end),
    clockMs,
    unconfirmedMs,
  } as const;
  entities.set(CHECKPOINT_KEY, { version: end, expiresAtMs: null, state });
  return { entities, isFromStart, rebuilt };
}

/** The topics must be empty. What has expired is written too, and the decider's next checkpoints sweep it away. */
export async function writeSnapshots(topics: Topics, { entities }: Folded): Promise<void> {
  for (const topic of SNAPSHOT_TOPICS) {
    let records: NewRecord[] = [];
    let bytes = 0;
    for (const [key, entity] of entities) {
      if (key !== CHECKPOINT_KEY && snapshotTopicOf(key) !== topic) continue;
      if (bytes >= APPEND_BYTES) {
        await topics.log.append({ topic, partition: 0 }, records);
        [records, bytes] = [[], 0];
      }
      const record = snapshotRecord(topics, topic, { key, version: entity.version, entity });
      records.push(record);
      bytes += record.key.length + (record.value?.length ?? 0);
    }
    await topics.log.append({ topic, partition: 0 }, records);
  }
}

async function countRecords({ log }: Topics, until: number, signal: AbortSignal): Promise<number> {
  let count = 0;
  for await (const { records } of log.read({ topic: "decisions", partition: 0 }, { from: 0, until, signal })) {
    count += records.length;
  }
  return count;
}

async function readSnapshots(topics: Topics, signal: AbortSignal): Promise<Map<string, Entity>> {
  const entities = new Map<string, Entity>();
  for (const topic of SNAPSHOT_TOPICS) {
    for await (const entries of readSnapshot(topics, { topic, partition: 0 }, signal)) {
      for (const { key, version, entity } of entries) {
        const held = entities.get(key)?.version ?? -1;
        if (entity && version >= held) entities.set(key, entity);
        else if (!entity && version === held) entities.delete(key);
      }
    }
  }
  return entities;
}
