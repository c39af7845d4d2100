/**
 * Backpressure: lets only so much of a tenant's work into the log at once. A flood then waits here, in its own tenant's
 * queue, and not in the partition, the event loop or the recorder that it shares with other tenants.
 */
import { tenantPartition } from "@headgate/event-store";
import type { LogAccess } from "@headgate/log";
import { UNSCANNED_TAG } from "@headgate/policy";
import { type Decision, LARGE_OUTPUT_BYTES } from "@headgate/schemas";
import type { Metrics } from "../metrics.ts";
import { overloaded } from "../refusal.ts";

const KIB = 1024;
const MIB = KIB * KIB;

type QueueLimits = {
  /** The weight that one tenant may have in the log. The last work to start may take it past that. */
  readonly capacity: number;
  /** Once the first in a queue has waited this long, new work is refused. Half of it with no progress is an outage. */
  readonly waitMsMax: number;
  readonly refusal: string;
};

/** The limits for calls, each of which weighs one. */
export const CALL_QUEUE: QueueLimits = {
  capacity: 256,
  waitMsMax: 500,
  refusal: "This tenant's calls come faster than they are judged. Try again.",
};

/** An output weighs its bytes. A recorder scans this many in a fraction of the time that a front waits. */
const SMALL_OUTPUT_QUEUE: QueueLimits = {
  capacity: 2 * MIB,
  waitMsMax: 1000,
  refusal: "This tenant's outputs come faster than they are scanned. Try again.",
};
/** Large outputs queue apart, since one of them can take seconds. */
const LARGE_OUTPUT_QUEUE: QueueLimits = { ...SMALL_OUTPUT_QUEUE, capacity: 8 * MIB, waitMsMax: 20_000 };
/** However short it is, an output costs about as much as scanning this many bytes. */
const OUTPUT_WEIGHT_MIN = 32 * KIB;

/** An outage is detected by counting timer ticks and not by the clock, so a stall of this process is not taken for one. */
const TICKS_IN_WAIT = 8;
const SILENT_TICKS_MAX = 4;

type TenantQueues = Readonly<Record<"calls" | "smallOutputs" | "largeOutputs", TenantQueue>>;

/** The queues in which each tenant's calls and outputs wait for the log. */
export class Backpressure {
  readonly #log: LogAccess;
  readonly #metrics: Metrics;
  readonly #byTenant = new Map<string, TenantQueues>();
  /** How many decisions and how many finished scans this front has seen, by partition. */
  readonly #decisions: number[] = [];
  readonly #scans: number[] = [];

  constructor(log: LogAccess, metrics: Metrics) {
    this.#log = log;
    this.#metrics = metrics;
  }

  /** Notes that a partition is making progress. */
  countDecision(partition: number, { outcome }: Decision): void {
    this.#decisions[partition] = (this.#decisions[partition] ?? 0) + 1;
    const isScan = outcome.kind === "OutputRecorded" && !outcome.tags.includes(UNSCANNED_TAG);
    if (isScan) this.#scans[partition] = (this.#scans[partition] ?? 0) + 1;
  }

  /** Refuses work whose queue is too long. */
  refuseIfLong(tenant: string, work: "call" | "output", bytes: number): void {
    this.#queueFor(tenant, work, bytes).refuseIfLong();
  }

  /** Runs a call when its turn comes, or refuses it if its queue is too long. */
  runCall<Result>(tenant: string, work: () => Promise<Result>): Promise<Result> {
    const queue = this.#queueFor(tenant, "call", 0);
    queue.refuseIfLong();
    return queue.run(1, work);
  }

  /** Runs an output when its turn comes. It is never refused here: its tool has run, and the session must hear of it. */
  runOutput<Result>(tenant: string, bytes: number, work: () => Promise<Result>): Promise<Result> {
    return this.#queueFor(tenant, "output", bytes).run(Math.max(bytes, OUTPUT_WEIGHT_MIN), work);
  }

  #queueFor(tenant: string, work: "call" | "output", bytes: number): TenantQueue {
    const queues = this.#byTenant.get(tenant) ?? this.#addTenant(tenant);
    if (work === "call") return queues.calls;
    return bytes < LARGE_OUTPUT_BYTES ? queues.smallOutputs : queues.largeOutputs;
  }

  #addTenant(tenant: string): TenantQueues {
    const newQueue = (limits: QueueLimits, counts: readonly number[]) =>
      new TenantQueue(limits, () => counts[tenantPartition(this.#log, tenant)] ?? 0, this.#metrics);
    const queues = {
      calls: newQueue(CALL_QUEUE, this.#decisions),
      smallOutputs: newQueue(SMALL_OUTPUT_QUEUE, this.#scans),
      largeOutputs: newQueue(LARGE_OUTPUT_QUEUE, this.#scans),
    };
    this.#byTenant.set(tenant, queues);
    return queues;
  }
}

/** One tenant's first-in, first-out queue for one kind of work. */
export class TenantQueue {
  readonly #limits: QueueLimits;
  readonly #readProgress: () => number;
  readonly #metrics: Metrics;
  readonly #waiting: { readonly sinceMs: number; readonly weight: number; readonly start: () => void }[] = [];
  #runningWeight = 0;
  #timer: NodeJS.Timeout | null = null;
  #progress = 0;
  #silentTicks = 0;

  /** `readProgress` gives a count that grows while the partition finishes work of this kind, for any tenant. */
  constructor(limits: QueueLimits, readProgress: () => number, metrics: Metrics) {
    this.#limits = limits;
    this.#readProgress = readProgress;
    this.#metrics = metrics;
  }

  refuseIfLong(): void {
    const first = this.#waiting[0];
    if (first && performance.now() - first.sinceMs > this.#limits.waitMsMax)
      throw overloaded(this.#metrics, "tenant_full", 429, this.#limits.refusal);
  }

  async run<Result>(weight: number, work: () => Promise<Result>): Promise<Result> {
    if (this.#runningWeight < this.#limits.capacity) this.#runningWeight += weight;
    else {
      this.#timer ??= setInterval(() => this.#checkForOutage(), this.#limits.waitMsMax / TICKS_IN_WAIT);
      await new Promise<void>((start) => this.#waiting.push({ sinceMs: performance.now(), weight, start }));
    }
    try {
      return await work();
    } finally {
      this.#runningWeight -= weight;
      this.#startUpTo(this.#limits.capacity);
    }
  }

  /** In an outage all the work starts. Each request then waits out its own timeout, and gets a degraded answer. */
  #checkForOutage(): void {
    const progress = this.#readProgress();
    this.#silentTicks = progress === this.#progress ? this.#silentTicks + 1 : 0;
    this.#progress = progress;
    if (this.#silentTicks >= SILENT_TICKS_MAX) this.#startUpTo(Number.POSITIVE_INFINITY);
    if (this.#waiting.length > 0 || this.#timer === null) return;
    clearInterval(this.#timer);
    this.#timer = null;
  }

  #startUpTo(weightMax: number): void {
    while (this.#runningWeight < weightMax) {
      const next = this.#waiting.shift();
      if (!next) return;
      this.#runningWeight += next.weight;
      next.start();
    }
  }
}
