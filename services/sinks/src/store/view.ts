import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isAllowedAgainstPolicy } from "@headgate/audit";
import { hashDecision } from "@headgate/event-store";
import { type Bounds, type Claim, type Partition, pause, workTogether } from "@headgate/log";
import type { AuditAnswer } from "@headgate/schemas";
import type { Backlog } from "../metrics.ts";
import type { Desk } from "../parts.ts";
import { callsForRebuild, removeDatabase, Unusable } from "./database.ts";
import { Store } from "./store.ts";

export const TRANSACTION_DECISIONS_MAX = 256;
/** While no query waits, a trickle gathers for this long, as a transaction costs far more than an event. */
const GATHER_MS = 500;
const FORGET_INTERVAL_MS = 60_000;
const RETRY_MS = 1000;
const RETRY_MS_MAX = 30_000;
/** Less than a front waits for the reply. */
const CATCH_UP_MS_MAX = 5000;
/** Further behind than this, a wait would only hold up the service's other queries. */
const CATCH_UP_DECISIONS_MAX = 100_000;

export type Reading<Result> =
  | { readonly kind: "read"; readonly result: Result }
  | { readonly kind: "behind"; readonly done: number; readonly total: number }
  | { readonly kind: "failing" };

export function refusalOf(reading: Exclude<Reading<unknown>, { kind: "read" }>): AuditAnswer {
  const message =
    reading.kind === "failing"
      ? "The audit view cannot be used, and the sinks service has logged why."
      : `The audit view is catching up with the log, and has ${reading.done} of ${reading.total} decisions. Try again.`;
  return { kind: "AuditRefused", reason: "unavailable", message };
}

/** Keeps a partition's store up with its decisions. Its failures stop nothing else: it waits, and tries again. */
export class View {
  readonly #desk: Desk;
  readonly #at: Partition;
  readonly #file: string;
  readonly #events = new EventEmitter().setMaxListeners(0);
  /** Set only once the log has vouched for it. */
  #store: Store | null = null;
  /** The store holds every decision before this. */
  #offset = 0;
  #pendingSinceMs: number | null = null;
  #failures = 0;
  #waiting = 0;

  constructor(desk: Desk) {
    this.#desk = desk;
    this.#at = { topic: "decisions", partition: desk.partition };
    this.#file = join(desk.settings.viewDir, `partition-${desk.partition}.sqlite`);
  }

  async run(claim: Claim): Promise<void> {
    const { metrics, signal } = this.#desk;
    metrics.backlogs.add(this.#backlog);
    while (!signal.aborted) {
      await this.#serve(claim).catch(async (error) => {
        if (!signal.aborted) await this.#recover(error);
      });
    }
    metrics.backlogs.delete(this.#backlog);
  }

  /** It does not wait. Less than a transaction's worth is only gathering, and the next query would have it at once. */
  get standing(): AuditAnswer {
    const { decisions: backlog } = this.#backlog();
    const state = this.#failures > 1 ? "failing" : backlog < TRANSACTION_DECISIONS_MAX ? "current" : "catching_up";
    return { kind: "ViewFound", state, backlog };
  }

  /** The offset of the first verdict that may soon be superseded. Infinity if there is none. */
  get unsettledFrom(): number {
    return this.#desk.feed.unsettledFrom;
  }

  /** Reads the store once it holds every decision that was answered before this call. */
  async read<Result>(look: (store: Store, bounds: Bounds) => Result): Promise<Reading<Result>> {
    const { log, signal } = this.#desk;
    const deadlineMs = performance.now() + CATCH_UP_MS_MAX;
    const { start, end } = await log.bounds(this.#at);
    this.#waiting++;
    this.#events.emit("wanted");
    try {
      for (;;) {
        signal.throwIfAborted();
        const [store, offset] = [this.#store, Math.max(start, this.#offset)];
        try {
          if (store && offset >= end) return { kind: "read", result: look(store, { start, end: offset }) };
        } catch (error) {
          if (!callsForRebuild(error)) throw error;
          this.#store = null;
          this.#events.emit("damaged", error);
          continue;
        }
        if (this.#failures > 1) return { kind: "failing" };
        const leftMs = deadlineMs - performance.now();
        if (leftMs <= 0 || (store && end - offset > CATCH_UP_DECISIONS_MAX))
          return { kind: "behind", done: store ? offset - start : 0, total: end - start };
        await this.#hear("advanced", leftMs, signal);
      }
    } finally {
      this.#waiting--;
    }
  }

  async #serve(claim: Claim): Promise<void> {
    const store = new Store(this.#file);
    try {
      this.#offset = await this.#resumption(store);
      this.#store = store;
      this.#events.emit("advanced");
      await workTogether({ ...claim, signal: this.#desk.signal }, (signal) => [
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
    const { logger, signal } = this.#desk;
    const isFirst = this.#failures++ === 0;
    if (callsForRebuild(err)) {
      logger.warn({ file: this.#file, reason: String(err) }, "the audit view is being rebuilt");
      this.#offset = 0;
      try {
        removeDatabase(this.#file);
        if (isFirst) return;
      } catch (err) {
        logger.error({ err, file: this.#file }, "the audit view cannot be removed");
      }
    } else {
      logger.error({ err, file: this.#file }, "the audit view has failed, and will be tried again");
    }
    this.#events.emit("advanced");
    await pause(Math.min(RETRY_MS * this.#failures, RETRY_MS_MAX), signal);
  }

  /** Where to go on from, if the log holds the very decision that the store ends with. */
  async #resumption({ mark }: Store): Promise<number> {
    const { log, signal } = this.#desk;
    const { start, end } = await log.bounds(this.#at);
    if (!mark) return start;
    const { offset, hash } = mark;
    if (offset < start) throw new Unusable("the log no longer keeps its last decision");
    if (offset < end) {
      for await (const { records } of log.read(this.#at, { from: offset, until: offset + 1, signal }))
        if (records.some(({ value }) => value && hashDecision(value).equals(hash))) return offset + 1;
    }
    signal.throwIfAborted();
    throw new Unusable("its last decision is not in this log");
  }

  async #index(store: Store, signal: AbortSignal): Promise<never> {
    const { feed, metrics } = this.#desk;
    // A rebuild does not count the past again.
    const countsFrom = store.mark ? this.#offset : feed.end;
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
        await nextTurn(undefined, { signal });
      }
      this.#offset = nextOffset;
      this.#events.emit("advanced");
      if (feed.end - nextOffset >= TRANSACTION_DECISIONS_MAX) continue;
      this.#pendingSinceMs = null;
      if (this.#waiting === 0) await this.#hear("wanted", GATHER_MS, signal);
    }
  }

  async #forget(store: Store, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      // While the log is down, it forgets nothing either.
      const { start } = await this.#desk.log.bounds(this.#at).catch(() => ({ start: 0 }));
      while (!signal.aborted && store.forget(start)) await nextTurn();
      await pause(FORGET_INTERVAL_MS, signal);
    }
  }

  /** Waits for the event, the time or the signal, whichever is first. */
  #hear(name: "advanced" | "wanted", timeoutMs: number, signal: AbortSignal): Promise<void> {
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
    decisions: Math.max(0, this.#desk.feed.end - this.#offset),
    pendingSinceMs: this.#pendingSinceMs,
    letters: 0,
  });
}
