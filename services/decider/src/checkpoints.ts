import { confirmedMsOf } from "@headgate/clock";
import {
  CHECKPOINT_KEY,
  type Revision,
  SNAPSHOT_TOPICS,
  type SnapshotEntry,
  type SnapshotTopic,
  snapshotRecord,
  snapshotTopicOf,
} from "@headgate/event-store";
import type { NewRecord } from "@headgate/log";
import type { Entity } from "@headgate/schemas";
import type { Position } from "./position.ts";
import type { Shift } from "./shift.ts";
import type { Unsaved } from "./working-set.ts";

/** Bounds the work of a restore, however busy the partition is. */
const DECISIONS_BETWEEN_MAX = 50_000;
/** Entities are held in memory until they are saved. Past this many, deciding slows down. */
const UNSAVED_MAX = 16_000;
const APPEND_BYTES = 256 * 1024;
const SWEEP_MIN = 2000;

/** Copies changed entities to the compacted topics, beside the deciding loop. */
export class Checkpoints {
  readonly #shift: Shift;
  #unsaved = new Map<string, Unsaved>();
  #litter: readonly Revision[];
  #lastOffset: number;
  /**
   * The first is due at once. The view hears of a checkpoint only with the next commit, so a restore may have refolded
   * revisions that are already saved, and a change made before they are saved again would leave them no tombstone.
   */
  #lastAtMs = Number.NEGATIVE_INFINITY;

  /** `litter` is superseded revisions that an interrupted checkpoint left without tombstones. */
  constructor(shift: Shift, lastOffset: number, litter: readonly Revision[]) {
    this.#shift = shift;
    this.#lastOffset = lastOffset;
    this.#litter = litter;
  }

  /** For committed changes only. */
  note(changed: ReadonlyMap<string, Unsaved>): void {
    for (const [key, unsaved] of changed) {
      const earlier = this.#unsaved.get(key);
      if (earlier) earlier.entity = unsaved.entity;
      else if (key !== CHECKPOINT_KEY) this.#unsaved.set(key, unsaved);
    }
  }

  get isFull(): boolean {
    return this.#unsaved.size >= UNSAVED_MAX;
  }

  isDue({ offset }: Position): boolean {
    const behind = offset - this.#lastOffset;
    const isTime = performance.now() - this.#lastAtMs >= this.#shift.settings.checkpointIntervalMs;
    return behind >= DECISIONS_BETWEEN_MAX || (behind > 0 && (isTime || this.isFull));
  }

  /**
   * Entities, then the checkpoint, then tombstones: cut off anywhere, the topics still hold a whole snapshot.
   * `position` must be that of the last change noted.
   */
  async write({ offset, nextInputOffset, moment }: Position): Promise<Entity> {
    const [unsaved, litter, lastOffset] = [this.#unsaved, this.#litter, this.#lastOffset];
    [this.#unsaved, this.#litter, this.#lastOffset, this.#lastAtMs] = [new Map(), [], offset, performance.now()];

    await this.#appendEach(Array.from(unsaved, ([key, { entity }]) => ({ key, version: entity.version, entity })));

    const entity: Entity = {
      version: offset,
      expiresAtMs: null,
      state: { kind: "Checkpoint", nextInputOffset, clockMs: moment.atMs, unconfirmedMs: moment.unconfirmedMs },
    };
    const checkpoint = [
      { key: CHECKPOINT_KEY, version: offset, entity },
      { key: CHECKPOINT_KEY, version: lastOffset, entity: null },
    ];
    for (const topic of SNAPSHOT_TOPICS) await this.#append(topic, checkpoint);

    const superseded = [...unsaved].flatMap(([key, { savedVersion }]) =>
      savedVersion === null ? [] : [{ key, version: savedVersion }],
    );
    // Looking at twice what was written keeps the sweep ahead of any rate of new sessions.
    const expired = await this.#shift.view.findExpired(confirmedMsOf(moment), Math.max(SWEEP_MIN, 2 * unsaved.size));
    await this.#appendEach(
      [...litter, ...superseded, ...expired].map(({ key, version }) => ({ key, version, entity: null })),
    );
    await this.#shift.view.drop(expired);
    return entity;
  }

  async #appendEach(entries: readonly SnapshotEntry[]): Promise<void> {
    const shares: Record<SnapshotTopic, SnapshotEntry[]> = { control: [], approvals: [], lineage: [] };
    for (const entry of entries) shares[snapshotTopicOf(entry.key)].push(entry);
    for (const topic of SNAPSHOT_TOPICS) await this.#append(topic, shares[topic]);
  }

  async #append(topic: SnapshotTopic, entries: readonly SnapshotEntry[]): Promise<void> {
    const { log, partition, signal } = this.#shift;
    let records: NewRecord[] = [];
    let bytes = 0;
    for (const [index, entry] of entries.entries()) {
      const record = snapshotRecord(this.#shift, topic, entry);
      records.push(record);
      bytes += record.key.length + (record.value?.length ?? 0);
      if (bytes < APPEND_BYTES && index < entries.length - 1) continue;
      signal.throwIfAborted();
      await log.append({ topic, partition }, records);
      [records, bytes] = [[], 0];
    }
  }
}
