import { type Decision, type EventId, formatEventId } from "@headgate/schemas";

const TICK_MS = 50;

export type Wait = {
  /** Null if none came in time. */
  readonly decision: Promise<Decision | null>;
  /** True once nobody waits any more, so that an append still queued can be given up. */
  readonly aborted: boolean;
};

type Waiter = { ticksLeft: number; aborted: boolean; readonly resolve: (decision: Decision | null) => void };

/**
 * Matches decisions to the requests that wait for them. Time is counted in ticks of the event loop's timer, not on
 * the clock: if this process stalls, that is no outage, and must not turn waiting calls into degraded allows.
 */
export class Answers {
  readonly #waiters = new Map<string, Waiter>();
  #timer: NodeJS.Timeout | null = null;

  expect(id: EventId, timeoutMs: number): Wait {
    let resolve: Waiter["resolve"] = () => {};
    const decision = new Promise<Decision | null>((settle) => {
      resolve = settle;
    });
    const waiter = { decision, resolve, aborted: false, ticksLeft: Math.ceil(timeoutMs / TICK_MS) };
    this.#waiters.set(formatEventId(id), waiter);
    this.#timer ??= setInterval(() => this.#tick(), TICK_MS).unref();
    return waiter;
  }

  deliver(decision: Decision): void {
    if (decision.cause) this.#settle(formatEventId(decision.cause), decision);
  }

  #tick(): void {
    for (const [id, waiter] of this.#waiters) if (--waiter.ticksLeft < 0) this.#settle(id, null);
    if (this.#waiters.size > 0 || this.#timer === null) return;
    clearInterval(this.#timer);
    this.#timer = null;
  }

  #settle(id: string, decision: Decision | null): void {
    const waiter = this.#waiters.get(id);
    if (!waiter) return;
    this.#waiters.delete(id);
    waiter.aborted = true;
    waiter.resolve(decision);
  }
}
