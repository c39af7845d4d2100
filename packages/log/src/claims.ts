import type { Logger } from "pino";
import type { Claim } from "./port.ts";
import { pause } from "./waiting.ts";

export const COMMIT_INTERVAL_MS = 1000;
const RESTART_PAUSE_MS_MIN = 250;
/** An outage is longer by whatever is left of the pause in which it ends. */
const RESTART_PAUSE_MS_MAX = 1000;

export type Work = (claim: Claim) => Promise<void>;

export type Progress = { readonly partition: number; readonly offset: number };

/** Where a group keeps its offsets. */
export type OffsetStore = {
  load(partition: number, signal: AbortSignal): Promise<number | null>;
  save(progress: readonly Progress[]): Promise<void>;
};

type Hold = { readonly taken: AbortController; noted: number | null; saved: number | null };

/** The partitions that one member holds, the work running on each, and the progress it has noted. */
export class Claims {
  readonly #work: Work;
  readonly #store: OffsetStore;
  readonly #logger: Logger;
  readonly #holds = new Map<number, Hold>();
  /** The latest run on each partition, which outlives its hold while it winds down. */
  readonly #runs = new Map<number, Promise<void>>();
  #ended = false;

  constructor(work: Work, store: OffsetStore, logger: Logger) {
    this.#work = work;
    this.#store = store;
    this.#logger = logger;
  }

  get partitions(): number[] {
    return [...this.#holds.keys()];
  }

  /** Makes these the partitions held: aborts the others, starts the new, and leaves the rest alone. */
  hold(partitions: readonly number[]): void {
    if (this.#ended) return;
    for (const [partition, hold] of this.#holds) {
      if (partitions.includes(partition)) continue;
      this.#holds.delete(partition);
      hold.taken.abort();
    }
    for (const partition of partitions) {
      if (this.#holds.has(partition)) continue;
      const hold: Hold = { taken: new AbortController(), noted: null, saved: null };
      this.#holds.set(partition, hold);
      this.#runs.set(partition, this.#run(this.#claim(partition, hold), this.#runs.get(partition)));
    }
  }

  /** Stores the progress that is new. A failure is logged, and the next call tries again. */
  async saveProgress(): Promise<void> {
    const unsaved = [...this.#holds].flatMap(([partition, hold]) =>
      hold.noted === null || hold.noted === hold.saved ? [] : [{ partition, offset: hold.noted, hold }],
    );
    if (unsaved.length === 0) return;
    try {
      await this.#store.save(unsaved);
      for (const { hold, offset } of unsaved) hold.saved = offset;
    } catch (err) {
      this.#logger.warn({ err }, "could not store the group's offsets");
    }
  }

  /** Aborts every claim and waits for the work, whose last progress can still be saved afterwards. */
  async end(): Promise<void> {
    this.#ended = true;
    for (const hold of this.#holds.values()) hold.taken.abort();
    await Promise.all(this.#runs.values());
  }

  #claim(partition: number, hold: Hold): Claim {
    const { signal } = hold.taken;
    return {
      partition,
      signal,
      committed: async () => hold.noted ?? this.#store.load(partition, signal),
      commit: (nextOffset) => {
        hold.noted = nextOffset;
      },
    };
  }

  async #run(claim: Claim, earlierRun: Promise<void> | undefined): Promise<void> {
    await earlierRun;
    let pauseMs = RESTART_PAUSE_MS_MIN;
    while (!claim.signal.aborted) {
      const startedAtMs = performance.now();
      try {
        return await this.#work(claim);
      } catch (err) {
        const level = claim.signal.aborted ? "debug" : "error";
        this.#logger[level]({ err, partition: claim.partition }, "work on a partition failed");
      }
      if (performance.now() - startedAtMs > RESTART_PAUSE_MS_MAX) pauseMs = RESTART_PAUSE_MS_MIN;
      await pause(pauseMs, claim.signal);
      pauseMs = Math.min(2 * pauseMs, RESTART_PAUSE_MS_MAX);
    }
  }
}
