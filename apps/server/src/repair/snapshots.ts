/** Rebuilds the snapshot topics, by folding the decisions that the log still has. */
import { isKind } from "@headgate/engine/state";
import {
  foldDecision,
  readDecisions,
  readSnapshot,
  SNAPSHOT_MARKER_KEY,
  SNAPSHOT_TOPICS,
  snapshotRecord,
  snapshotTopicOf,
  type Topics,
} from "@headgate/event-store";
import type { NewRecord } from "@headgate/log";
import type { Entity } from "@headgate/schemas";

const APPEND_BYTES = 1024 * 1024;
const BEGINNING = { nextInputOffset: 0, clockMs: 0, unconfirmedMs: null };

/** The result of folding a log's decisions. */
export type FoldedState = {
  /** The state after the last decision, with its snapshot marker. */
  readonly entities: ReadonlyMap<string, Entity>;
  /** Whether the log has every decision since its first, so that no old snapshot was needed. */
  readonly isFromStart: boolean;
  /** Those of the wanted revisions, as `key@version`, that the decisions were enough to rebuild. */
  readonly rebuilt: ReadonlySet<string>;
};

/**
 * Folds the decisions, starting from the old snapshot if the earliest decisions are gone. `wanted` names the damaged
 * snapshot records, as `key@version`.
 */
export async function foldState(topics: Topics, wanted: ReadonlySet<string>): Promise<FoldedState> {
  const { signal } = new AbortController();
  const { start, end } = await topics.log.bounds({ topic: "decisions", partition: 0 });
  const isFromStart = start === 0 && (await countRecords(topics, end, signal)) === end;
  const entities = isFromStart ? new Map<string, Entity>() : await readSnapshots(topics, signal);
  const old = entities.get(SNAPSHOT_MARKER_KEY)?.state;
  let { nextInputOffset, clockMs, unconfirmedMs } = isKind(old, "Checkpoint") ? old : BEGINNING;
  const wantedKeys = new Set(Array.from(wanted, (revision) => revision.slice(0, revision.lastIndexOf("@"))));
  const [complete, rebuilt] = [new Set<string>(), new Set<string>()];

  for await (const { committed } of readDecisions(topics, 0, { from: start, until: end, signal })) {
    for (const each of committed) {
      const { sequence, changes, inputOffset, atMs } = each.decision;
      for (const { entity: key, change, previousVersion } of changes) {
        // A decision that contains the whole entity is trusted over the snapshot that was made from it.
        if (change.kind === "Replaced" && entities.get(key)?.version === sequence) entities.delete(key);
        if (wantedKeys.has(key) && (change.kind === "Replaced" || previousVersion === null)) complete.add(key);
      }
      foldDecision(each, entities.get.bind(entities), (key, entity) => {
        entities.set(key, entity);
        const isComplete = complete.has(key) || isKind(entity.state, "Head");
        if (isComplete && wanted.has(`${key}@${sequence}`)) rebuilt.add(`${key}@${sequence}`);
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
  entities.set(SNAPSHOT_MARKER_KEY, { version: end, expiresAtMs: null, state });
  return { entities, isFromStart, rebuilt };
}

/**
 * Writes the state to the snapshot topics, which must be empty. Expired entities are written too, and the decider's
 * next snapshots remove them.
 */
export async function writeSnapshots(topics: Topics, { entities }: FoldedState): Promise<void> {
  for (const topic of SNAPSHOT_TOPICS) {
    let records: NewRecord[] = [];
    let bytes = 0;
    for (const [key, entity] of entities) {
      if (key !== SNAPSHOT_MARKER_KEY && snapshotTopicOf(key) !== topic) continue;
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
        const storedVersion = entities.get(key)?.version ?? -1;
        if (entity && version >= storedVersion) entities.set(key, entity);
        else if (!entity && version === storedVersion) entities.delete(key);
      }
    }
  }
  return entities;
}
