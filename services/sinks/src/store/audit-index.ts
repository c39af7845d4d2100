/**
 * The audit index of one partition. It follows the feed into an `AuditStore`, rebuilds that when it is damaged, and
 * makes queries wait until it has caught up.
 */

import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { isAllowedAgainstPolicy } from "@headgate/audit";
import { Backoff, pause } from "@headgate/common/backoff";
import { hashDecision } from "@headgate/event-store";
import { type Bounds, type Claim, type Partition, runClaimJobs } from "@headgate/log";
import type { AuditAnswer } from "@headgate/schemas";
import type { Backlog } from "../metrics.ts";
import type { PartitionContext } from "../partition-context.ts";
import { needsRebuild, removeDatabase, UnusableIndex } from "./database.ts";
import { AuditStore } from "./store.ts";

/** The most decisions that are indexed in one transaction. */
export const TRANSACTION_DECISIONS_MAX = 256;
/** How long events are batched while no query is waiting. A transaction costs far more than an event. */
const GATHER_MS = 500;
const FORGET_INTERVAL_MS = 60_000;
/** How long a query waits for the index to catch up. It is less than a front waits for the reply. */
const CATCH_UP_MS_MAX = 5000;
/** A query does not wait for an index that is further behind than this, since it would only delay other queries. */
const CATCH_UP_DECISIONS_MAX = 100_000;
const FAILING = "The audit index cannot be used, and the sinks service has logged why.";

/**
 * Keeps a partition's store up to date with its decisions. A failure stops nothing else: the index backs off and
 * retries.
 */
export class AuditIndex {
  readonly #context: PartitionContext;
  readonly #at: Partition;
  readonly #file: string;
  readonly #events = new EventEmitter().setMaxListeners(0);
  /** The store is set only once its last decision has been found in the log. */
  #store: AuditStore | null = null;
  /** The store contains every decision before this offset. */
  #offset = 0;
  #pendingSinceMs: number | null = null;
  readonly #backoff = new Backoff({ minMs: 1000, maxMs: 30_000 });
  #failures = 0;
  #waiting = 0;

  constructor(context: PartitionContext) {
    this.#context = context;
    this.#at = { topic: "decisions", partition: context.partition };
    this.#file = join(context.settings.indexDir, `partition-${context.partition}.sqlite`);
  }

  /** Indexes decisions until the partition's signal aborts. */
  async run(claim: Claim): Promise<void> {
    const { metrics, signal } = this.#context;
    metrics.backlogs.add(this.#backlog);
    while (!signal.aborted) {
      await this.#serve(claim).catch(async (error) => {
        if (!signal.aborted) await this.#recover(error);
      });
    }
    metrics.backlogs.delete(this.#backlog);
  }

  /**
   * The index's state right now. A backlog of less than one transaction counts as current, because the next query would
   * index it at once.
   */
  get status(): AuditAnswer {
    const { decisions: backlog } = this.#backlog();
    const state = this.#failures > 1 ? "failing" : backlog < TRANSACTION_DECISIONS_MAX ? "current" : "catching_up";
    return { kind: "IndexFound", state, backlog };
  }

  /** The offset of the first verdict that may soon be superseded, or Infinity if there is none. */
  get unsettledFrom(): number {
    return this.#context.feed.unsettledFrom;
  }

  /**
   * Runs a query once the store contains every decision that was in the log when this was called. If the index is
   * failing or too far behind, it returns a refusal instead.
   */
  async read<Result>(query: (store: AuditStore, bounds: Bounds) => Result): Promise<Result | AuditAnswer> {
    const { log, signal } = this.#context;
    const deadlineMs = performance.now() + CATCH_UP_MS_MAX;
    const { start, end } = await log.bounds(this.#at);
    this.#waiting++;
    this.#events.emit("wanted");
    try {
      for (;;) {
        signal.throwIfAborted();
        const [store, offset] = [this.#store, Math.max(start, this.#offset)];
        try {
          if (store && offset >= end) return query(store, { start, end: offset });
        } catch (error) {
          if (!needsRebuild(error)) throw error;
          this.#store = null;
          this.#events.emit("damaged", error);
          continue;
        }
        if (this.#failures > 1) return unavailable(FAILING);
        const leftMs = deadlineMs - performance.now();
        if (leftMs <= 0 || (store && end - offset > CATCH_UP_DECISIONS_MAX)) {
          const progress = `${store ? offset - start : 0} of ${end - start} decisions`;
          return unavailable(`The audit index is catching up with the log, and has ${progress}. Try again.`);
        }
        await this.#waitFor("advanced", leftMs, signal);
      }
    } finally {
      this.#waiting--;
    }
  }

  async #serve(claim: Claim): Promise<void> {
    const store = new AuditStore(this.#file);
    try {
      this.#offset = await this.#findResumeOffset(store);
      this.#store = store;
      this.#events.emit("advanced");
      await runClaimJobs({ ...claim, signal: this.#context.signal }, (signal) => [
        this.#index(store, signal),
        this.#forget(store, signal),
        once(this.#events, "damaged", { signal }).then(([error]) => Promise.reject(error)),
      ]);
    } finally {
      this.#store = null;
      store.close();
    }
  }

  async #recover(err: unknown): Promise<void> {
    const { logger, signal } = this.#context;
    const isFirst = this.#failures++ === 0;
    if (isFirst) this.#backoff.reset();
    if (needsRebuild(err)) {
      logger.warn({ file: this.#file, reason: String(err) }, "the audit index is being rebuilt");
      this.#offset = 0;
      try {
        removeDatabase(this.#file);
        if (isFirst) return;
      } catch (err) {
        logger.error({ err, file: this.#file }, "the audit index cannot be removed");
      }
    } else {
      logger.error({ err, file: this.#file }, "the audit index has failed, and will be tried again");
    }
    this.#events.emit("advanced");
    await this.#backoff.wait(signal);
  }

  /**
   * Returns the offset to resume from. It throws unless the log contains the exact decision that the store ends with.
   */
  async #findResumeOffset({ lastIndexed }: AuditStore): Promise<number> {
    const { log, signal } = this.#context;
    const { start, end } = await log.bounds(this.#at);
    if (!lastIndexed) return start;
    const { offset, hash } = lastIndexed;
    if (offset < start) throw new UnusableIndex("the log no longer keeps its last decision");
    if (offset < end) {
      for await (const { records } of log.read(this.#at, { from: offset, until: offset + 1, signal }))
        if (records.some(({ value }) => value && hashDecision(value).equals(hash))) return offset + 1;
    }
    signal.throwIfAborted();
    throw new UnusableIndex("its last decision is not in this log");
  }

  async #index(store: AuditStore, signal: AbortSignal): Promise<never> {
    const { feed, metrics } = this.#context;
    // A rebuild must not count past decisions in the metrics again.
    const countsFrom = store.lastIndexed ? this.#offset : feed.end;
    for (;;) {
      if (this.#offset >= feed.end) this.#failures = 0;
      const { entries, nextOffset } = await feed.nextLinked(this.#offset, signal);
      for (let from = 0; from < entries.length; from += TRANSACTION_DECISIONS_MAX) {
        const some = entries.slice(from, from + TRANSACTION_DECISIONS_MAX);
        const oldest = some.find(({ events }) => events.length > 0)?.events[0];
        this.#pendingSinceMs = oldest ? oldest.at * 1000 : null;
        store.add(some);
        for (const { offset, events } of some)
          if (offset >= countsFrom && events.some(isAllowedAgainstPolicy)) metrics.allowedAgainstPolicy.inc();
        this.#failures = 0;
        await yieldToEventLoop(undefined, { signal });
      }
      this.#offset = nextOffset;
      this.#events.emit("advanced");
      if (feed.end - nextOffset >= TRANSACTION_DECISIONS_MAX) continue;
      this.#pendingSinceMs = null;
      if (this.#waiting === 0) await this.#waitFor("wanted", GATHER_MS, signal);
    }
  }

  async #forget(store: AuditStore, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      // Nothing is deleted while the log is down.
      const { start } = await this.#context.log.bounds(this.#at).catch(() => ({ start: 0 }));
      while (!signal.aborted && store.forget(start)) await yieldToEventLoop();
      await pause(FORGET_INTERVAL_MS, signal);
    }
  }

  /** Waits for the event, the timeout or an abort, whichever is first. */
  #waitFor(name: "advanced" | "wanted", timeoutMs: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        this.#events.off(name, end);
        signal.removeEventListener("abort", end);
        resolve();
      };
      const timer = setTimeout(end, signal.aborted ? 0 : timeoutMs);
      this.#events.on(name, end);
      signal.addEventListener("abort", end);
    });
  }

  readonly #backlog = (): Backlog => ({
    reader: "audit-view",
    decisions: Math.max(0, this.#context.feed.end - this.#offset),
    pendingSinceMs: this.#pendingSinceMs,
  });
}

function unavailable(message: string): AuditAnswer {
  return { kind: "AuditRefused", reason: "unavailable", message };
}
