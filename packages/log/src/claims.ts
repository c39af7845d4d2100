/** Runs a group member's work on the partitions that are assigned to it. Both implementations of the log use it. */

import { setMaxListeners } from "node:events";
import { Backoff } from "@headgate/common/backoff";
import type { Logger } from "pino";
import type { Claim } from "./port.ts";

/** How often a member stores its progress. */
export const COMMIT_INTERVAL_MS = 1000;
/** The longest delay is short, because whatever is left of it when an outage ends makes the outage longer. */
const RESTART_BACKOFF = { minMs: 250, maxMs: 1000 };

/** What a member does with one partition, until the claim's signal aborts. */
export type Work = (claim: Claim) => Promise<void>;

/** The offset up to which a partition's work is done. */
export type Progress = { readonly partition: number; readonly offset: number };

/** Where a group keeps its offsets. */
export type OffsetStore = {
  load(partition: number, signal: AbortSignal): Promise<number | null>;
  save(progress: readonly Progress[]): Promise<void>;
};

type OwnedPartition = { readonly revoked: AbortController; latest: number | null; saved: number | null };

/** The partitions that one member owns, the work that runs on each, and the progress that the work has reported. */
export class Claims {
  readonly #work: Work;
  readonly #store: OffsetStore;
  readonly #logger: Logger;
  readonly #owned = new Map<number, OwnedPartition>();
  /** The latest run of the work on each partition. It may still be stopping after the partition was taken away. */
  readonly #runs = new Map<number, Promise<void>>();
  #ended = false;

  constructor(work: Work, store: OffsetStore, logger: Logger) {
    this.#work = work;
    this.#store = store;
    this.#logger = logger;
  }

  get partitions(): number[] {
    return [...this.#owned.keys()];
  }

  /**
   * Sets the partitions that this member owns. Work on lost partitions is aborted, work on new ones is started, and the
   * rest goes on.
   */
  assign(partitions: readonly number[]): void {
    if (this.#ended) return;
    for (const [partition, entry] of this.#owned) {
      if (partitions.includes(partition)) continue;
      this.#owned.delete(partition);
      entry.revoked.abort();
    }
    for (const partition of partitions) {
      if (this.#owned.has(partition)) continue;
      const entry: OwnedPartition = { revoked: new AbortController(), latest: null, saved: null };
      this.#owned.set(partition, entry);
      this.#runs.set(partition, this.#run(this.#claim(partition, entry), this.#runs.get(partition)));
    }
  }

  /** Stores the progress that is new. A failure is logged, and the next call tries again. */
  async saveProgress(): Promise<void> {
    const unsaved = [...this.#owned].flatMap(([partition, entry]) =>
      entry.latest === null || entry.latest === entry.saved ? [] : [{ partition, offset: entry.latest, entry }],
    );
    if (unsaved.length === 0) return;
    try {
      await this.#store.save(unsaved);
      for (const { entry, offset } of unsaved) entry.saved = offset;
    } catch (err) {
      this.#logger.warn({ err }, "could not store the group's offsets");
    }
  }

  /** Aborts every claim and waits for the work, whose last progress can still be saved afterwards. */
  async end(): Promise<void> {
    this.#ended = true;
    for (const entry of this.#owned.values()) entry.revoked.abort();
    await Promise.all(this.#runs.values());
  }

  #claim(partition: number, entry: OwnedPartition): Claim {
    const { signal } = entry.revoked;
    return {
      partition,
      signal,
      committed: async () => entry.latest ?? this.#store.load(partition, signal),
      commit: (nextOffset) => {
        entry.latest = nextOffset;
      },
    };
  }

  async #run(claim: Claim, earlierRun: Promise<void> | undefined): Promise<void> {
    await earlierRun;
    const backoff = new Backoff(RESTART_BACKOFF);
    while (!claim.signal.aborted) {
      const startedAtMs = performance.now();
      try {
        return await this.#work(claim);
      } catch (err) {
        const level = claim.signal.aborted ? "debug" : "error";
        this.#logger[level]({ err, partition: claim.partition }, "work on a partition failed");
      }
      if (performance.now() - startedAtMs > RESTART_BACKOFF.maxMs) backoff.reset();
      await backoff.wait(claim.signal);
    }
  }
}

/**
 * Runs several jobs for one claim, until all have ended. The first job to fail stops the others, and its error is
 * thrown.
 */
export async function runClaimJobs(
  claim: Claim,
  start: (signal: AbortSignal) => readonly Promise<unknown>[],
): Promise<void> {
  const failure = new AbortController();
  const signal = AbortSignal.any([claim.signal, failure.signal]);
  // Every query in flight listens to this signal, and so does each of its reads.
  setMaxListeners(0, signal);
  await Promise.all(start(signal).map((job) => job.catch((error) => failure.abort(error))));
  if (!claim.signal.aborted) failure.signal.throwIfAborted();
}
