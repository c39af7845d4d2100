/**
 * The decider's main loop: it reads a partition's events, runs the engine on each, and commits the decisions in
 * batches.
 */

import type { LogTime, Moment } from "@headgate/clock";
import { pause } from "@headgate/common/backoff";
import { needs } from "@headgate/engine";
import { deadLetter, type Encoded, foldDecision, SNAPSHOT_MARKER_KEY } from "@headgate/event-store";
import { appendAt, type Partition, type StoredRecord } from "@headgate/log";
import { type Entity, type ToolEvent, tenantKey, Undecodable } from "@headgate/schemas";
import { attempt, COMMIT_BYTES } from "./attempt.ts";
import type { PartitionContext } from "./context.ts";
import { actionOf, type Decided } from "./metrics.ts";
import { markOf, type Position } from "./position.ts";
import type { Restored } from "./restore.ts";
import type { SnapshotWriter } from "./snapshots.ts";
import type { WorkingSet } from "./working-set.ts";

/** Events are decoded this many at a time, so that most are garbage before the next minor garbage collection. */
const SLICE_EVENTS = 512;
/** Changes go to the state store once there are this many, or at the next poll, so a busy session is seldom written. */
const UNAPPLIED_MAX = 512;
const POLL_MS = 1000;
/** A decider that outruns its snapshots waits this long at each commit. If it stopped, fronts would see an outage. */
const SNAPSHOT_WAIT_MS = 100;

type Slice = readonly (readonly [StoredRecord, ToolEvent | Undecodable])[];
type Uncommitted = Decided & { readonly key: string; readonly value: Buffer };
/** The decisions since the last commit, and the position that they reach. */
type Batch = { readonly decisions: Uncommitted[]; bytes: number; moment: Moment; nextInputOffset: number };

/** Thrown when another writer's records are at the offsets where ours should have landed. */
export class Fenced extends Error {}

/** Decides a partition's events in order. After any error its state is uncertain, and must be restored. */
export class DecidingLoop {
  readonly #context: PartitionContext;
  readonly #inputs: Partition;
  readonly #state: WorkingSet;
  readonly #snapshots: SnapshotWriter;
  readonly #fail: (error: unknown) => void;
  readonly #time: LogTime;
  /** Events before this offset were in the log before this loop started. */
  #backlogEnd = 0;
  #committed: Position;
  #batch: Batch;
  #applying: Promise<void> = Promise.resolve();
  #snapshotting: Promise<void> | null = null;
  #newMarker: Entity | null = null;

  /** `fail` is called with errors in background work, and must abort the context's signal. */
  constructor(
    context: PartitionContext,
    { state, snapshots, time, position }: Restored,
    fail: (error: unknown) => void,
  ) {
    this.#context = context;
    this.#inputs = { topic: "tool-events", partition: context.partition };
    this.#state = state;
    this.#snapshots = snapshots;
    this.#time = time;
    this.#committed = position;
    this.#batch = batchAfter(position);
    this.#fail = fail;
  }

  /** Runs until the signal aborts. `onProgress` only reports the lag: a restart finds its place from the decisions. */
  async run(onProgress: (nextInputOffset: number) => void = () => {}): Promise<void> {
    const { log, signal, logger, settings } = this.#context;
    const { start, end } = await log.bounds(this.#inputs);
    this.#backlogEnd = end;
    const from = Math.max(start, this.#committed.nextInputOffset);
    if (from > this.#committed.nextInputOffset)
      logger.warn({ from }, "some events left the log before any decider read them");
    const poll = (): void => {
      this.#applyFrom(1);
      this.#snapshotIfDue();
    };
    const timer = setInterval(poll, Math.min(POLL_MS, settings.snapshotIntervalMs));
    try {
      this.#snapshotIfDue();
      onProgress(from);
      for await (const { records, nextOffset } of log.read(this.#inputs, { from, signal })) {
        await this.#decideAll(records);
        onProgress(nextOffset);
      }
    } finally {
      clearInterval(timer);
      await Promise.all([this.#applying, this.#snapshotting]);
    }
  }

  async #decideAll(records: readonly StoredRecord[]): Promise<void> {
    const codec = this.#context.codecs["tool-events"];
    for (let first = 0; first < records.length; first += SLICE_EVENTS) {
      await this.#decideSlice(await codec.decodeAll(records.slice(first, first + SLICE_EVENTS)));
    }
    await this.#commit();
  }

  async #decideSlice(slice: Slice): Promise<void> {
    let isLoaded = false;
    for (const [record, event] of slice) {
      const moment = this.#time.ofRecord(record.appendedAtMs, record.offset < this.#backlogEnd);
      const arrival = { event, inputOffset: record.offset, atMs: moment.atMs, unconfirmedMs: moment.unconfirmedMs };
      let result = attempt(this.#context, this.#state, arrival);
      while (result.kind === "state-missing") {
        // The first miss also loads what the rest of the slice needs, in the same round trip.
        await this.#state.load(isLoaded ? [] : keysNeededBy(slice));
        isLoaded = true;
        result = attempt(this.#context, this.#state, arrival);
      }
      if (result.kind === "repeat") continue;
      // This comes before any `await`, during which the working set may evict what the attempt has read.
      this.#add(result, record, moment);
      if (result.deadLetterReason !== null)
        await deadLetter(this.#context, this.#inputs, record, result.deadLetterReason);
      if (this.#batch.bytes < COMMIT_BYTES) continue;
      await this.#commit();
      isLoaded = false;
    }
  }

  #add(decided: Encoded, { appendedAtMs }: StoredRecord, moment: Moment): void {
    const { tenant, outcome, inputOffset } = decided.decision;
    const batch = this.#batch;
    foldDecision(decided, this.#state.get, this.#state.set);
    const [key, value] = [tenantKey(tenant), decided.bytes];
    batch.decisions.push({ key, value, kind: outcome.kind, action: actionOf(outcome), appendedAtMs });
    batch.bytes += value.length;
    batch.moment = moment;
    batch.nextInputOffset = inputOffset + 1;
  }

  /**
   * Appends the batch, which is the commit. The state store is written afterwards, with at most one write in flight.
   */
  async #commit(): Promise<void> {
    const { decisions, moment, nextInputOffset } = this.#batch;
    const last = decisions.at(-1);
    if (!last) return;
    const { log, partition, metrics, settings, signal } = this.#context;
    const landing = await appendAt(log, { topic: "decisions", partition }, this.#committed.offset, decisions);
    if (landing.kind === "fenced") throw new Fenced(`another writer has reached offset ${this.#committed.offset}`);
    if (landing.kind === "unknown") throw new Error("a commit may or may not have landed", { cause: landing.cause });
    metrics.countCommit(decisions);
    await this.#applying;
    if (this.#snapshots.isFull) await Promise.race([this.#snapshotting, pause(SNAPSHOT_WAIT_MS, signal)]);

    if (this.#newMarker) this.#state.set(SNAPSHOT_MARKER_KEY, this.#newMarker, null);
    this.#newMarker = null;
    this.#committed = { moment, nextInputOffset, offset: this.#committed.offset + decisions.length };
    this.#batch = batchAfter(this.#committed);
    this.#snapshots.note(this.#state.settle(markOf({ offset: this.#committed.offset - 1, bytes: last.value })));
    this.#applyFrom(Math.min(UNAPPLIED_MAX, settings.cachedFactsMax));
    this.#snapshotIfDue();
  }

  #applyFrom(count: number): void {
    if (this.#state.unappliedCount >= count) this.#applying = this.#state.apply().catch(this.#fail);
  }

  #snapshotIfDue(): void {
    if (this.#snapshotting || !this.#snapshots.isDue(this.#committed)) return;
    // The snapshot's sweep for expired entities reads the state store, so bring that up to date first.
    this.#applyFrom(1);
    this.#snapshotting = this.#snapshots.write(this.#committed).then((marker) => {
      this.#newMarker = marker;
      this.#snapshotting = null;
    }, this.#fail);
  }
}

function batchAfter({ moment, nextInputOffset }: Position): Batch {
  return { decisions: [], bytes: 0, moment, nextInputOffset };
}

function keysNeededBy(slice: Slice): string[] {
  return slice.flatMap(([, event]) => (event instanceof Undecodable ? [] : needs(event)));
}
