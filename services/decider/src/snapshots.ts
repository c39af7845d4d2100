/**
 * Writes snapshots: the entities that have changed go to the compacted topics, so that a restore need not fold the
 * whole log.
 */

import { confirmedMsOf } from "@headgate/clock";
import {
  type Revision,
  SNAPSHOT_MARKER_KEY,
  SNAPSHOT_TOPICS,
  type SnapshotEntry,
  type SnapshotTopic,
  snapshotRecord,
  snapshotTopicOf,
} from "@headgate/event-store";
import type { NewRecord } from "@headgate/log";
import type { Entity } from "@headgate/schemas";
import type { PartitionContext } from "./context.ts";
import type { Position } from "./position.ts";
import type { Unsaved } from "./working-set.ts";

/** The most decisions between two snapshots. It bounds the work of a restore, however busy the partition is. */
const DECISIONS_BETWEEN_MAX = 50_000;
/** Changed entities stay in memory until they are saved. When there are this many, deciding slows down. */
const UNSAVED_MAX = 16_000;
const APPEND_BYTES = 256 * 1024;
const SWEEP_MIN = 2000;

/** Copies changed entities to the snapshot topics, while the deciding loop goes on. */
export class SnapshotWriter {
  readonly #context: PartitionContext;
  #unsaved = new Map<string, Unsaved>();
  #obsolete: readonly Revision[];
  #lastOffset: number;
  /**
   * The first snapshot is due at once. The state store learns of a snapshot only with the next commit, so a restore may
   * have folded revisions again that are already saved. If one of them changed before it was saved again, it would
   * never get its tombstone.
   */
  #lastAtMs = Number.NEGATIVE_INFINITY;

  /** `obsolete` lists the superseded revisions that an interrupted snapshot left without tombstones. */
  constructor(context: PartitionContext, lastOffset: number, obsolete: readonly Revision[]) {
    this.#context = context;
    this.#lastOffset = lastOffset;
    this.#obsolete = obsolete;
  }

  /** Adds changes to the next snapshot. They must have been committed. */
  note(changed: ReadonlyMap<string, Unsaved>): void {
    for (const [key, unsaved] of changed) {
      const earlier = this.#unsaved.get(key);
      if (earlier) earlier.entity = unsaved.entity;
      else if (key !== SNAPSHOT_MARKER_KEY) this.#unsaved.set(key, unsaved);
    }
  }

  get isFull(): boolean {
    return this.#unsaved.size >= UNSAVED_MAX;
  }

  isDue({ offset }: Position): boolean {
    const behind = offset - this.#lastOffset;
    const isTime = performance.now() - this.#lastAtMs >= this.#context.settings.snapshotIntervalMs;
    return behind >= DECISIONS_BETWEEN_MAX || (behind > 0 && (isTime || this.isFull));
  }

  /**
   * Writes the entities, then the marker, then the tombstones. In that order, the topics hold a whole snapshot wherever
   * the write is cut off. The position must be that of the last change that was noted. Returns the marker.
   */
  async write({ offset, nextInputOffset, moment }: Position): Promise<Entity> {
    const [unsaved, obsolete, lastOffset] = [this.#unsaved, this.#obsolete, this.#lastOffset];
    [this.#unsaved, this.#obsolete, this.#lastOffset, this.#lastAtMs] = [new Map(), [], offset, performance.now()];

    await this.#appendEach(Array.from(unsaved, ([key, { entity }]) => ({ key, version: entity.version, entity })));

    const entity: Entity = {
      version: offset,
      expiresAtMs: null,
      state: { kind: "Checkpoint", nextInputOffset, clockMs: moment.atMs, unconfirmedMs: moment.unconfirmedMs },
    };
    const marker = [
      { key: SNAPSHOT_MARKER_KEY, version: offset, entity },
      { key: SNAPSHOT_MARKER_KEY, version: lastOffset, entity: null },
    ];
    for (const topic of SNAPSHOT_TOPICS) await this.#append(topic, marker);

    const superseded = [...unsaved].flatMap(([key, { savedVersion }]) =>
      savedVersion === null ? [] : [{ key, version: savedVersion }],
    );
    // The sweep looks at twice as many entities as were written, which keeps it ahead of any rate of new sessions.
    const expired = await this.#context.store.findExpired(confirmedMsOf(moment), Math.max(SWEEP_MIN, 2 * unsaved.size));
    await this.#appendEach(
      [...obsolete, ...superseded, ...expired].map(({ key, version }) => ({ key, version, entity: null })),
    );
    await this.#context.store.drop(expired);
    return entity;
  }

  async #appendEach(entries: readonly SnapshotEntry[]): Promise<void> {
    const byTopic: Record<SnapshotTopic, SnapshotEntry[]> = { control: [], approvals: [], lineage: [] };
    for (const entry of entries) byTopic[snapshotTopicOf(entry.key)].push(entry);
    for (const topic of SNAPSHOT_TOPICS) await this.#append(topic, byTopic[topic]);
  }

  async #append(topic: SnapshotTopic, entries: readonly SnapshotEntry[]): Promise<void> {
    const { log, partition, signal } = this.#context;
    let records: NewRecord[] = [];
    let bytes = 0;
    for (const [index, entry] of entries.entries()) {
      const record = snapshotRecord(this.#context, topic, entry);
      records.push(record);
      bytes += record.key.length + (record.value?.length ?? 0);
      if (bytes < APPEND_BYTES && index < entries.length - 1) continue;
      signal.throwIfAborted();
      await log.append({ topic, partition }, records);
      [records, bytes] = [[], 0];
    }
  }
}
