import { needs } from "@headgate/engine";
import { CHECKPOINT_KEY, deadLetter, foldDecision } from "@headgate/history";
import { APPEND_BYTES_MAX, appendAt, type Partition, type StoredRecord } from "@headgate/log";
import { type Entity, type ToolEvent, tenantKey, Undecodable } from "@headgate/schemas";
import type { Checkpoints } from "./checkpoints.ts";
import { actionOf, type Decided } from "./metrics.ts";
import { markOf, type Position } from "./position.ts";
import type { Restored } from "./restore.ts";
import { attempt } from "./rulings.ts";
import type { Shift } from "./shift.ts";
import type { WorkingSet } from "./working-set.ts";

const COMMIT_BYTES = 512 * 1024;
const DECISION_BYTES_MAX = APPEND_BYTES_MAX - 4 * COMMIT_BYTES;
/** Events are decoded this many at a time, so that few outlive a young collection. */
const SLICE_EVENTS = 512;
/** The view gets changes once this many have gathered, or at the next poll, so a busy session is written seldom. */
const UNAPPLIED_MAX = 512;
const POLL_MS = 1000;

type Uncommitted = Decided & { readonly key: string; readonly value: Buffer };

/** Another writer's records stand where ours should have landed. */
export class Fenced extends Error {}

/** Decides a partition's events in order. Whatever it throws, its state is in doubt, and a restore comes next. */
export class DecidingLoop {
  readonly #shift: Shift;
  readonly #inputs: Partition;
  readonly #state: WorkingSet;
  readonly #checkpoints: Checkpoints;
  readonly #fail: (error: unknown) => void;
  #committed: Position;
  #applying: Promise<void> = Promise.resolve();
  #checkpointing: Promise<void> | null = null;
  #newCheckpoint: Entity | null = null;

  /** `fail` is told of errors in background work, and must abort the shift's signal. */
  constructor(shift: Shift, { state, checkpoints, position }: Restored, fail: (error: unknown) => void) {
    this.#shift = shift;
    this.#inputs = { topic: "tool-events", partition: shift.partition };
    this.#state = state;
    this.#checkpoints = checkpoints;
    this.#committed = position;
    this.#fail = fail;
  }

  /** `onProgress` is for those who watch the lag. Where to go on from is read from the decisions alone. */
  async run(onProgress: (nextInputOffset: number) => void = () => {}): Promise<void> {
    const { log, signal, logger, settings } = this.#shift;
    const { start } = await log.bounds(this.#inputs);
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
    const { codecs } = this.#shift;
    const state = this.#state;
    let decisions: Uncommitted[] = [];
    let bytes = 0;
    let { clockMs, nextInputOffset } = this.#committed;
    for (let first = 0; first < records.length; first += SLICE_EVENTS) {
      const decoded = await codecs["tool-events"].decodeAll(records.slice(first, first + SLICE_EVENTS));
      let isLoaded = false;
      for (const [record, decodedEvent] of decoded) {
        const atMs = Math.max(clockMs, record.appendedAtMs);
        let event: ToolEvent | Undecodable = decodedEvent;
        for (;;) {
          const result = attempt(this.#shift, state, { event, inputOffset: record.offset, atMs });
          if (result.kind === "repeat") break;
          if (result.kind === "state-missing") {
            // The first miss brings what the whole slice needs, in the same round trip.
            await state.load(isLoaded ? [] : keysNeededBy(decoded));
            isLoaded = true;
            continue;
          }
          const value = codecs.decisions.encode(result.decision);
          if (value.length > DECISION_BYTES_MAX) {
            event = new Undecodable(`its decision would take ${value.length} bytes`);
            continue;
          }
          if (event instanceof Undecodable) await deadLetter(this.#shift, this.#inputs, record, event.reason);
          foldDecision({ decision: result.decision, bytes: value }, state.get, state.set);
          const { tenant, outcome } = result.decision;
          const { appendedAtMs } = record;
          decisions.push({
            key: tenantKey(tenant),
            value,
            kind: outcome.kind,
            action: actionOf(outcome),
            appendedAtMs,
          });
          [bytes, clockMs, nextInputOffset] = [bytes + value.length, atMs, record.offset + 1];
          break;
        }
        if (bytes < COMMIT_BYTES) continue;
        await this.#commit(decisions, { clockMs, nextInputOffset });
        [decisions, bytes, isLoaded] = [[], 0, false];
      }
    }
    await this.#commit(decisions, { clockMs, nextInputOffset });
  }

  /** The append is the commit. The view follows it, and nobody waits for the view. */
  async #commit(decisions: readonly Uncommitted[], reached: Omit<Position, "offset">): Promise<void> {
    const last = decisions.at(-1);
    if (!last) return;
    const { log, partition, metrics, settings } = this.#shift;
    const landing = await appendAt(log, { topic: "decisions", partition }, this.#committed.offset, decisions);
    if (landing.kind === "fenced") throw new Fenced(`another writer has reached offset ${this.#committed.offset}`);
    if (landing.kind === "unknown") throw new Error("a commit may or may not have landed", { cause: landing.cause });
    metrics.countCommit(decisions);
    await this.#applying;
    // Only a decider that outruns its checkpoints waits for one.
    if (this.#checkpoints.isFull) await this.#checkpointing;

    if (this.#newCheckpoint) this.#state.set(CHECKPOINT_KEY, this.#newCheckpoint, null);
    this.#newCheckpoint = null;
    this.#committed = { ...reached, offset: this.#committed.offset + decisions.length };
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

function keysNeededBy(decoded: readonly (readonly [StoredRecord, ToolEvent | Undecodable])[]): string[] {
  return decoded.flatMap(([, event]) => (event instanceof Undecodable ? [] : needs(event)));
}
