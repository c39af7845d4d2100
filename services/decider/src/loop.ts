import type { LogTime, Moment } from "@headgate/clock";
import { needs } from "@headgate/engine";
import { CHECKPOINT_KEY, deadLetter, type Encoded, foldDecision } from "@headgate/event-store";
import { appendAt, type Partition, pause, type StoredRecord } from "@headgate/log";
import { type Entity, type ToolEvent, tenantKey, Undecodable } from "@headgate/schemas";
import type { Checkpoints } from "./checkpoints.ts";
import { actionOf, type Decided } from "./metrics.ts";
import { markOf, type Position } from "./position.ts";
import type { Restored } from "./restore.ts";
import { attempt, COMMIT_BYTES } from "./rulings.ts";
import type { Shift } from "./shift.ts";
import type { WorkingSet } from "./working-set.ts";

/** Events are decoded this many at a time, so that few outlive a young collection. */
const SLICE_EVENTS = 512;
/** The view gets changes once this many have gathered, or at the next poll, so a busy session is written seldom. */
const UNAPPLIED_MAX = 512;
const POLL_MS = 1000;
/** A decider that outruns its checkpoints slows down by this much a commit. If it stopped, fronts would see an outage. */
const CHECKPOINT_WAIT_MS = 100;

type Slice = readonly (readonly [StoredRecord, ToolEvent | Undecodable])[];
type Uncommitted = Decided & { readonly key: string; readonly value: Buffer };
/** The decisions since the last commit, and how far they reach. */
type Batch = { readonly decisions: Uncommitted[]; bytes: number; moment: Moment; nextInputOffset: number };

/** Another writer's records stand where ours should have landed. */
export class Fenced extends Error {}

/** Decides a partition's events in order. Whatever it throws, its state is in doubt, and a restore comes next. */
export class DecidingLoop {
  readonly #shift: Shift;
  readonly #inputs: Partition;
  readonly #state: WorkingSet;
  readonly #checkpoints: Checkpoints;
  readonly #fail: (error: unknown) => void;
  readonly #time: LogTime;
  /** Events before this offset were in the log before this loop started. */
  #backlogEnd = 0;
  #committed: Position;
  #batch: Batch;
  #applying: Promise<void> = Promise.resolve();
  #checkpointing: Promise<void> | null = null;
  #newCheckpoint: Entity | null = null;

  /** `fail` is told of errors in background work, and must abort the shift's signal. */
  constructor(shift: Shift, { state, checkpoints, time, position }: Restored, fail: (error: unknown) => void) {
    this.#shift = shift;
    this.#inputs = { topic: "tool-events", partition: shift.partition };
    this.#state = state;
    this.#checkpoints = checkpoints;
    this.#time = time;
    this.#committed = position;
    this.#batch = batchAfter(position);
    this.#fail = fail;
  }

  /** `onProgress` is for those who watch the lag. Where to go on from is read from the decisions alone. */
  async run(onProgress: (nextInputOffset: number) => void = () => {}): Promise<void> {
    const { log, signal, logger, settings } = this.#shift;
    const { start, end } = await log.bounds(this.#inputs);
    this.#backlogEnd = end;
    const from = Math.max(start, this.#committed.nextInputOffset);
    if (from > this.#committed.nextInputOffset)
      logger.warn({ from }, "some events left the log before any decider read them");
    const poll = (): void => {
      this.#applyFrom(1);
      this.#checkpointIfDue();
    };
    const timer = setInterval(poll, Math.min(POLL_MS, settings.checkpointIntervalMs));
    try {
      this.#checkpointIfDue();
      onProgress(from);
      for await (const { records, nextOffset } of log.read(this.#inputs, { from, signal })) {
        await this.#decideAll(records);
        onProgress(nextOffset);
      }
    } finally {
      clearInterval(timer);
      await Promise.all([this.#applying, this.#checkpointing]);
    }
  }

  async #decideAll(records: readonly StoredRecord[]): Promise<void> {
    const codec = this.#shift.codecs["tool-events"];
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
      let result = attempt(this.#shift, this.#state, arrival);
      while (result.kind === "state-missing") {
        // The first miss brings what the whole slice needs, in the same round trip.
        await this.#state.load(isLoaded ? [] : keysNeededBy(slice));
        isLoaded = true;
        result = attempt(this.#shift, this.#state, arrival);
      }
      if (result.kind === "repeat") continue;
      // Before any wait, in which the working set may let go of what the attempt has read.
      this.#add(result, record, moment);
      if (result.deadLetterReason !== null)
        await deadLetter(this.#shift, this.#inputs, record, result.deadLetterReason);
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

  /** The append is the commit. The view follows it, with one write on its way at most. */
  async #commit(): Promise<void> {
    const { decisions, moment, nextInputOffset } = this.#batch;
    const last = decisions.at(-1);
    if (!last) return;
    const { log, partition, metrics, settings, signal } = this.#shift;
    const landing = await appendAt(log, { topic: "decisions", partition }, this.#committed.offset, decisions);
    if (landing.kind === "fenced") throw new Fenced(`another writer has reached offset ${this.#committed.offset}`);
    if (landing.kind === "unknown") throw new Error("a commit may or may not have landed", { cause: landing.cause });
    metrics.countCommit(decisions);
    await this.#applying;
    if (this.#checkpoints.isFull) await Promise.race([this.#checkpointing, pause(CHECKPOINT_WAIT_MS, signal)]);

    if (this.#newCheckpoint) this.#state.set(CHECKPOINT_KEY, this.#newCheckpoint, null);
    this.#newCheckpoint = null;
    this.#committed = { moment, nextInputOffset, offset: this.#committed.offset + decisions.length };
    this.#batch = batchAfter(this.#committed);
    this.#checkpoints.note(this.#state.settle(markOf({ offset: this.#committed.offset - 1, bytes: last.value })));
    this.#applyFrom(Math.min(UNAPPLIED_MAX, settings.cachedFactsMax));
    this.#checkpointIfDue();
  }

  #applyFrom(count: number): void {
    if (this.#state.unappliedCount >= count) this.#applying = this.#state.apply().catch(this.#fail);
  }

  #checkpointIfDue(): void {
    if (this.#checkpointing || !this.#checkpoints.isDue(this.#committed)) return;
    // Its sweep reads the view.
    this.#applyFrom(1);
    this.#checkpointing = this.#checkpoints.write(this.#committed).then((checkpoint) => {
      this.#newCheckpoint = checkpoint;
      this.#checkpointing = null;
    }, this.#fail);
  }
}

function batchAfter({ moment, nextInputOffset }: Position): Batch {
  return { decisions: [], bytes: 0, moment, nextInputOffset };
}

function keysNeededBy(slice: Slice): string[] {
  return slice.flatMap(([, event]) => (event instanceof Undecodable ? [] : needs(event)));
}
