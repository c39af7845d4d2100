import { randomUUID } from "node:crypto";
import { LogTime, type StoredMoment } from "@headgate/clock";
import { isKind } from "@headgate/engine";
import {
  CHECKPOINT_KEY,
  foldDecision,
  keysChangedBy,
  type Revision,
  readDecisions,
  readSnapshot,
  SNAPSHOT_TOPICS,
  type SnapshotTopic,
} from "@headgate/event-store";
import { Checkpoints } from "./checkpoints.ts";
import { markOf, offsetOfMark, type Position } from "./position.ts";
import type { Shift } from "./shift.ts";
import { WorkingSet } from "./working-set.ts";

export type Restored = {
  readonly state: WorkingSet;
  readonly checkpoints: Checkpoints;
  readonly position: Position;
  readonly time: LogTime;
};

/** Brings the view up to the end of `decisions`. The log is the truth: a view that it does not vouch for is rebuilt. */
export async function restore(shift: Shift): Promise<Restored> {
  const { view, log, partition, signal, logger, metrics } = shift;
  const endTimer = metrics.restoreSeconds.startTimer();
  // While this mark stands, every other writer's call fails, and so does ours once another has taken over.
  const ownMark = `restoring ${randomUUID()}`;
  const vouched = await vouchedMark(shift);
  await (vouched === null ? view.reset(ownMark) : view.apply(vouched, ownMark, []));
  const state = new WorkingSet(view, ownMark, shift.settings.cachedFactsMax);
  let litter: Revision[] = [];
  // In this order, the other topics are at least as new as the checkpoint that `lineage` gave.
  for (const topic of vouched === null ? SNAPSHOT_TOPICS.toReversed() : []) {
    litter = litter.concat(await fill(shift, state, topic));
  }

  await state.load([CHECKPOINT_KEY]);
  const checkpoint = state.get(CHECKPOINT_KEY);
  const from = checkpoint?.version ?? 0;
  const saved = isKind(checkpoint?.state, "Checkpoint") ? checkpoint.state : null;
  let nextInputOffset = saved?.nextInputOffset ?? 0;
  let latest: StoredMoment | null = saved && { atMs: saved.clockMs, unconfirmedMs: saved.unconfirmedMs };
  const checkpoints = new Checkpoints(shift, from, litter);

  const { start, end } = await log.bounds({ topic: "decisions", partition });
  if (from < start || from > end) {
    throw new Error(
      `state is lost: the checkpoint is at ${from}, but decisions[${partition}] holds ${start} to ${end}`,
    );
  }
  let mark = vouched ?? ownMark;
  for await (const { committed } of readDecisions(shift, partition, { from, until: end, signal })) {
    const last = committed.at(-1);
    if (!last) continue;
    await state.load(committed.flatMap(({ decision }) => keysChangedBy(decision)));
    for (const each of committed) foldDecision(each, state.get, state.set);
    const { changed, applied } = state.flush();
    checkpoints.note(changed);
    await applied;
    [mark, nextInputOffset, latest] = [markOf(last), last.decision.inputOffset + 1, last.decision];
  }
  signal.throwIfAborted();
  await state.flush(mark).applied;
  const how = { view: vouched === null ? "rebuilt" : "kept" };
  endTimer(how);
  logger.info({ ...how, checkpoint: from, offset: end }, "restored");
  const time = new LogTime(shift.clock, latest, logger);
  return { state, checkpoints, time, position: { offset: end, nextInputOffset, moment: time.last } };
}

/** The view's mark, if the log holds the very decision that it names, and all since the view's checkpoint. */
async function vouchedMark(shift: Shift): Promise<string | null> {
  const { view, log, partition, signal } = shift;
  const { start, end } = await log.bounds({ topic: "decisions", partition });
  const mark = await view.mark();
  const offset = mark === null ? null : offsetOfMark(mark);
  if (mark === null || offset === null || offset < start || offset >= end) return null;
  const [checkpoint] = await view.load(mark, [CHECKPOINT_KEY]);
  if ((checkpoint?.version ?? 0) < start) return null;
  for await (const { committed } of readDecisions(shift, partition, { from: offset, until: offset + 1, signal })) {
    if (committed.some((each) => markOf(each) === mark)) return mark;
  }
  signal.throwIfAborted();
  return null;
}

/** Streams a snapshot topic into the view, the highest version winning. Gives the losers that have no tombstone. */
async function fill(shift: Shift, state: WorkingSet, topic: SnapshotTopic): Promise<Revision[]> {
  const litter = new Map<string, Revision>();
  for await (const batch of readSnapshot(shift, { topic, partition: shift.partition }, shift.signal)) {
    const entries = topic === "lineage" ? batch : batch.filter(({ key }) => key !== CHECKPOINT_KEY);
    await state.load(entries.map(({ key }) => key));
    const expired: Revision[] = [];
    for (const { key, version, entity } of entries) {
      const held = state.get(key)?.version;
      if (entity === null) {
        litter.delete(`${key}@${version}`);
        if (held === version) expired.push({ key, version });
        continue;
      }
      if (held === undefined || held <= version) state.set(key, entity, null);
      const loser = held === undefined || held === version ? null : Math.min(held, version);
      if (loser !== null) litter.set(`${key}@${loser}`, { key, version: loser });
    }
    await state.flush().applied;
    await shift.view.drop(expired);
  }
  return [...litter.values()];
}
