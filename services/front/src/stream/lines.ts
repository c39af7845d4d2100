import type { Metrics } from "../metrics.ts";
import { overloaded } from "../refusal.ts";

/** An outage is told by ticks, and not by the clock, so that a stall of this process does not pass for one. */
const TICKS_IN_WAIT = 8;
const SILENT_TICKS_MAX = 4;

export type LineTerms = {
  /** The weight that one tenant may have in the log. The last to enter may take it past that. */
  readonly room: number;
  /** Once the first in a line has waited this long, `refuseIfLong` refuses. Half of it in silence is an outage. */
  readonly waitMsMax: number;
  readonly refusal: string;
};

/** A count that grows while work of this kind is being finished on the tenant's partition, for any tenant. */
export type Progress = (tenant: string) => number;

type Waiter = { readonly sinceMs: number; readonly weight: number; readonly go: () => void };
type Line = {
  taken: number;
  readonly waiting: Waiter[];
  timer: NodeJS.Timeout | null;
  progress: number;
  silentTicks: number;
};

/**
 * Lets only so much of a tenant's work into the log at once. A flood then queues here, in its own tenant's line, and
 * not in the partition, the event loop or the scanner that it shares with others.
 */
export class Lines {
  readonly #terms: LineTerms;
  readonly #progressOf: Progress;
  readonly #metrics: Metrics;
  readonly #byTenant = new Map<string, Line>();

  constructor(terms: LineTerms, progressOf: Progress, metrics: Metrics) {
    this.#terms = terms;
    this.#progressOf = progressOf;
    this.#metrics = metrics;
  }

  refuseIfLong(tenant: string): void {
    const first = this.#byTenant.get(tenant)?.waiting[0];
    if (first && performance.now() - first.sinceMs > this.#terms.waitMsMax) {
      throw overloaded(this.#metrics, "tenant_full", 429, this.#terms.refusal);
    }
  }

  async inTurn<Result>(tenant: string, weight: number, work: () => Promise<Result>): Promise<Result> {
    const line = this.#lineOf(tenant);
    if (line.taken < this.#terms.room) line.taken += weight;
    else {
      line.timer ??= setInterval(() => this.#watch(tenant, line), this.#terms.waitMsMax / TICKS_IN_WAIT);
      await new Promise<void>((go) => line.waiting.push({ sinceMs: performance.now(), weight, go }));
    }
    try {
      return await work();
    } finally {
      line.taken -= weight;
      letIn(line, this.#terms.room);
    }
  }

  #lineOf(tenant: string): Line {
    const known = this.#byTenant.get(tenant);
    if (known) return known;
    const line = { taken: 0, waiting: [], timer: null, progress: 0, silentTicks: 0 };
    this.#byTenant.set(tenant, line);
    return line;
  }

  /** In an outage each request waits out its own timeout, and a line would turn degraded answers into refusals. */
  #watch(tenant: string, line: Line): void {
    const progress = this.#progressOf(tenant);
    line.silentTicks = progress === line.progress ? line.silentTicks + 1 : 0;
    line.progress = progress;
    if (line.silentTicks >= SILENT_TICKS_MAX) letIn(line, Number.POSITIVE_INFINITY);
    if (line.waiting.length > 0 || line.timer === null) return;
    clearInterval(line.timer);
    line.timer = null;
  }
}

function letIn(line: Line, room: number): void {
  while (line.taken < room) {
    const next = line.waiting.shift();
    if (!next) return;
    line.taken += next.weight;
    next.go();
  }
}
