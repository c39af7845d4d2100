import { limits } from "../limits.ts";
import type { Metrics } from "../metrics.ts";
import { overloaded } from "../refusal.ts";

/** With no decision for this long, the log is down and not busy. */
const STALL_MS = 250;

type Waiter = { readonly sinceMs: number; readonly go: () => void };
type Line = { judging: number; decidedAtMs: number; readonly waiting: Waiter[]; timer: NodeJS.Timeout | null };

/**
 * Lets only so many of a tenant's calls into the log at once. A flood then queues here, in its own tenant's line, and
 * not in the partition or the event loop that it shares with others.
 */
export class Lines {
  readonly #metrics: Metrics;
  readonly #byTenant = new Map<string, Line>();

  constructor(metrics: Metrics) {
    this.#metrics = metrics;
  }

  refuseIfLong(tenant: string): void {
    const first = this.#byTenant.get(tenant)?.waiting[0];
    if (first && performance.now() - first.sinceMs > limits.lineWaitMsMax) {
      throw overloaded(
        this.#metrics,
        "tenant_full",
        429,
        "This tenant's calls come faster than they are judged. Try again.",
      );
    }
  }

  /** Gives a promise if the call must wait. Each call that enters must `leave`. */
  enter(tenant: string): Promise<void> | null {
    const line = this.#lineOf(tenant);
    if (line.judging < limits.judgingMax) {
      if (line.judging++ === 0) line.decidedAtMs = performance.now();
      return null;
    }
    this.refuseIfLong(tenant);
    line.timer ??= setInterval(() => watch(line), STALL_MS / 2);
    return new Promise((go) => line.waiting.push({ sinceMs: performance.now(), go }));
  }

  leave(tenant: string, wasDecided: boolean): void {
    const line = this.#lineOf(tenant);
    if (wasDecided) line.decidedAtMs = performance.now();
    if (--line.judging < limits.judgingMax) letIn(line, 1);
  }

  #lineOf(tenant: string): Line {
    const known = this.#byTenant.get(tenant);
    if (known) return known;
    const line = { judging: 0, decidedAtMs: 0, waiting: [], timer: null };
    this.#byTenant.set(tenant, line);
    return line;
  }
}

/** In an outage every call waits out its own timeout, and a line would turn degraded answers into refusals. */
function watch(line: Line): void {
  if (performance.now() - line.decidedAtMs > STALL_MS) letIn(line, line.waiting.length);
  if (line.waiting.length > 0 || line.timer === null) return;
  clearInterval(line.timer);
  line.timer = null;
}

function letIn(line: Line, count: number): void {
  for (const { go } of line.waiting.splice(0, count)) {
    line.judging += 1;
    go();
  }
}
