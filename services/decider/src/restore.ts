/**
 * Restores a partition's state when a decider takes it over: from the state store if that is sound, or else from the
 * log.
 */

import { randomUUID } from "node:crypto";
import { LogTime, type StoredMoment } from "@headgate/clock";
import { isKind } from "@headgate/engine/state";
import {
  foldDecision,
  keysChangedBy,
  type Revision,
  readDecisions,
  readSnapshot,
  SNAPSHOT_MARKER_KEY,
  SNAPSHOT_TOPICS,
  type SnapshotTopic,
} from "@headgate/event-store";
import type { PartitionContext } from "./context.ts";
import { markOf, offsetOfMark, type Position } from "./position.ts";
import { SnapshotWriter } from "./snapshots.ts";
import { WorkingSet } from "./working-set.ts";

/** What the deciding loop starts from. */
export type Restored = {
  readonly state: WorkingSet;
  readonly snapshots: SnapshotWriter;
  readonly position: Position;
  readonly time: LogTime;
};

/** Brings the state store up to the end of `decisions`. A store that does not match the log is emptied and rebuilt. */
export async function restore(context: PartitionContext): Promise<Restored> {
  const { store, log, partition, signal, logger, metrics } = context;
  const endTimer = metrics.restoreSeconds.startTimer();
  // While the store has this mark, every other writer's calls fail. Ours fail in turn once another has taken over.
  const ownMark = `restoring ${randomUUID()}`;
  const verified = await verifiedMark(context);
  await (verified === null ? store.reset(ownMark) : store.apply(verified, ownMark, []));
  const state = new WorkingSet(store, ownMark, context.settings.cachedFactsMax);
  let obsolete: Revision[] = [];
  // `lineage` is read first, so the other topics are at least as new as the snapshot marker that it gives.
  for (const topic of verified === null ? SNAPSHOT_TOPICS.toReversed() : []) {
    obsolete = obsolete.concat(await fill(context, state, topic));
  }

  await state.load([SNAPSHOT_MARKER_KEY]);
  const marker = state.get(SNAPSHOT_MARKER_KEY);
  const from = marker?.version ?? 0;
  const saved = isKind(marker?.state, "Checkpoint") ? marker.state : null;
  let nextInputOffset = saved?.nextInputOffset ?? 0;
  let latest: StoredMoment | null = saved && { atMs: saved.clockMs, unconfirmedMs: saved.unconfirmedMs };
  const snapshots = new SnapshotWriter(context, from, obsolete);

  const { start, end } = await log.bounds({ topic: "decisions", partition });
  if (from < start || from > end) {
    throw new Error(`state is lost: the snapshot is at ${from}, but decisions[${partition}] holds ${start} to ${end}`);
  }
  let mark = verified ?? ownMark;
  for await (const { committed } of readDecisions(context, partition, { from, until: end, signal })) {
    const last = committed.at(-1);
    if (!last) continue;
    await state.load(committed.flatMap(({ decision }) => keysChangedBy(decision)));
    for (const each of committed) foldDecision(each, state.get, state.set);
    const { changed, applied } = state.flush();
    snapshots.note(changed);
    await applied;
    [mark, nextInputOffset, latest] = [markOf(last), last.decision.inputOffset + 1, last.decision];
  }
  signal.throwIfAborted();
  await state.flush(mark).applied;
  const how = { view: verified === null ? "rebuilt" : "kept" };
  endTimer(how);
  logger.info({ ...how, checkpoint: from, offset: end }, "restored");
  const time = new LogTime(context.clock, latest, logger);
  return { state, snapshots, time, position: { offset: end, nextInputOffset, moment: time.last } };
}

/** The store's mark, if the log holds the very decision that it names and every decision since the store's snapshot. */
async function verifiedMark(context: PartitionContext): Promise<string | null> {
  const { store, log, partition, signal } = context;
  const { start, end } = await log.bounds({ topic: "decisions", partition });
  const mark = await store.mark();
  const offset = mark === null ? null : offsetOfMark(mark);
  if (mark === null || offset === null || offset < start || offset >= end) return null;
  const [marker] = await store.load(mark, [SNAPSHOT_MARKER_KEY]);
  if ((marker?.version ?? 0) < start) return null;
  for await (const { committed } of readDecisions(context, partition, { from: offset, until: offset + 1, signal })) {
    if (committed.some((each) => markOf(each) === mark)) return mark;
  }
  signal.throwIfAborted();
  return null;
}

/**
 * Streams a snapshot topic into the store, keeping each entity's highest version. Returns the older revisions that have
 * no tombstone yet.
 */
async function fill(context: PartitionContext, state: WorkingSet, topic: SnapshotTopic): Promise<Revision[]> {
  const obsolete = new Map<string, Revision>();
  for await (const batch of readSnapshot(context, { topic, partition: context.partition }, context.signal)) {
    const entries = topic === "lineage" ? batch : batch.filter(({ key }) => key !== SNAPSHOT_MARKER_KEY);
    await state.load(entries.map(({ key }) => key));
    const expired: Revision[] = [];
    for (const { key, version, entity } of entries) {
      const stored = state.get(key)?.version;
      if (entity === null) {
        obsolete.delete(`${key}@${version}`);
        if (stored === version) expired.push({ key, version });
        continue;
      }
      if (stored === undefined || stored <= version) state.set(key, entity, null);
      const loser = stored === undefined || stored === version ? null : Math.min(stored, version);
      if (loser !== null) obsolete.set(`${key}@${loser}`, { key, version: loser });
    }
    await state.flush().applied;
    await context.store.drop(expired);
  }
  return [...obsolete.values()];
}
