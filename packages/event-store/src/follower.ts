/** Keeps a service's projection of the log up to date. */

import { EventEmitter, once } from "node:events";
import { clock, confirmedMsOf, LogTime } from "@headgate/clock";
import { pause } from "@headgate/common/backoff";
import { evolve } from "@headgate/engine";
import { entityKey, isKind } from "@headgate/engine/state";
import type { Decision, Entity, EntityKind } from "@headgate/schemas";
import type { Logger } from "pino";
import { readDecisions, type Topics } from "./decisions.ts";
import { readSnapshot, SNAPSHOT_MARKER_KEY, type SnapshotTopic, snapshotTopicOf } from "./snapshots.ts";

const RETRY_MS = 1000;
/**
 * How long a read may wait for more records when nobody needs each decision at once. It delays a query by at most this.
 */
const GATHER_MS = 25;

/** What a follower needs, and what it is to follow. */
export type FollowerParts = Topics & {
  /** Every change to these topics' entities replaces the whole entity, so a follower needs no earlier state. */
  readonly topic: Exclude<SnapshotTopic, "lineage">;
  /** The projection. It may be given old versions of an entity, and must keep the highest. */
  readonly projection: { set(key: string, entity: Entity): void };
  /** If given, a decision that changes none of these kinds may be passed over. */
  readonly kinds?: readonly EntityKind[];
  readonly onDecision?: (decision: Decision) => void;
  readonly logger: Logger;
  readonly signal: AbortSignal;
};

/**
 * Fills a projection from one partition's snapshot, and then from `decisions`. The projection is updated before
 * `onDecision` is called.
 */
export class Follower {
  readonly #parts: FollowerParts;
  readonly #partition: number;
  readonly #progress = new EventEmitter().setMaxListeners(0);
  #offset = -1;
  #time: LogTime | null = null;
  #endInFlight: Promise<unknown> = Promise.resolve();
  #nextEnd: Promise<number> | null = null;
  #heardAtMs = Number.NEGATIVE_INFINITY;

  constructor(parts: FollowerParts, partition: number) {
    this.#parts = parts;
    this.#partition = partition;
  }

  /** The projection holds every decision before this offset. */
  get offset(): number {
    return this.#offset;
  }

  /** A projection may forget what has expired by this time. It is 0 until the snapshot has been read. */
  get confirmedMs(): number {
    return this.#time ? confirmedMsOf(this.#time.now()) : 0;
  }

  /** How long ago the latest new decision arrived. */
  get silentForMs(): number {
    return performance.now() - this.#heardAtMs;
  }

  /** Ends when the signal aborts. */
  async follow(): Promise<void> {
    const { signal, logger } = this.#parts;
    while (!signal.aborted) {
      try {
        await this.#followFromSnapshot();
      } catch (err) {
        if (!signal.aborted) logger.error({ err, partition: this.#partition }, "cannot follow the decisions");
        await pause(RETRY_MS, signal);
      }
    }
  }

  /** Resolves once the projection holds every decision that was answered, by any front, before this call. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const end = await this.#end();
    while (this.#offset < end) await once(this.#progress, "advanced", { signal });
  }

  /** The end of `decisions`. Callers share one request to the log, but never one that was sent before they asked. */
  #end(): Promise<number> {
    this.#nextEnd ??= this.#endInFlight.then(async () => {
      this.#nextEnd = null;
      const bounds = this.#parts.log.bounds({ topic: "decisions", partition: this.#partition });
      this.#endInFlight = bounds.catch(() => {});
      return (await bounds).end;
    });
    return this.#nextEnd;
  }

  async #followFromSnapshot(): Promise<void> {
    const { topic, kinds, projection, onDecision, signal, log, logger } = this.#parts;
    const partition = this.#partition;
    let marker: Entity | undefined;
    for await (const entries of readSnapshot(this.#parts, { topic, partition }, signal)) {
      for (const { key, version, entity } of entries) {
        if (entity && key !== SNAPSHOT_MARKER_KEY) projection.set(key, entity);
        else if (entity && version >= (marker?.version ?? 0)) marker = entity;
      }
    }
    const from = marker?.version ?? 0;
    const saved = isKind(marker?.state, "Checkpoint") ? marker.state : null;
    this.#time = new LogTime(clock, saved && { atMs: saved.clockMs, unconfirmedMs: saved.unconfirmedMs }, logger);
    const { end: oldUntil } = await log.bounds({ topic: "decisions", partition });
    this.#advance(from);
    // A decision spells out the key of each entity that it changes, and searching its bytes is far cheaper than decoding.
    const keyParts = kinds?.map((kind) => Buffer.from(entityKey("", kind)));
    const mayMatter = keyParts && ((bytes: Buffer) => keyParts.some((mark) => bytes.includes(mark)));
    const options = { from, gatherMs: onDecision ? 0 : GATHER_MS, signal };
    for await (const { committed, nextOffset } of readDecisions(this.#parts, partition, options, mayMatter)) {
      for (const { decision } of committed) {
        for (const change of decision.changes) {
          if (change.change.kind !== "Replaced" || snapshotTopicOf(change.entity) !== topic) continue;
          projection.set(change.entity, evolve(undefined, change, decision));
        }
        onDecision?.(decision);
      }
      if (nextOffset > oldUntil && committed.length > 0) this.#heardAtMs = performance.now();
      this.#advance(nextOffset);
    }
  }

  #advance(offset: number): void {
    this.#offset = offset;
    this.#progress.emit("advanced");
  }
}
