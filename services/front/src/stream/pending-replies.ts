/** Waiting for the reply to something that was sent to the log. */

import { type Decision, type EventId, formatEventId } from "@headgate/schemas";

const TICK_MS = 50;

/** What came of sending an event: its decision, or the reason why none came in time. */
export type Reply =
  | { readonly kind: "decided"; readonly decision: Decision }
  /** `overloaded` means that the decider is working but is behind. `outage` means that nothing is being decided. */
  | { readonly kind: "overloaded" | "outage"; readonly id: EventId };

export type Wait<Answer> = {
  /** Null if none came in time. */
  readonly answer: Promise<Answer | null>;
  /** True once nobody waits any more, so that an append still queued can be given up. */
  readonly aborted: boolean;
};

type Waiter<Answer> = { ticksLeft: number; aborted: boolean; readonly resolve: (answer: Answer | null) => void };

/**
 * Matches decisions, or replies to queries, to the requests that wait for them. Time is counted in timer ticks and not
 * by the clock: a stall of this process is no outage, and must not turn waiting calls into degraded allows.
 */
export class PendingReplies<Answer extends { readonly cause: EventId | null }> {
  readonly #waiters = new Map<string, Waiter<Answer>>();
  #timer: NodeJS.Timeout | null = null;

  expect(id: EventId, timeoutMs: number): Wait<Answer> {
    let resolve: Waiter<Answer>["resolve"] = () => {};
    const answer = new Promise<Answer | null>((settle) => {
      resolve = settle;
    });
    const waiter = { answer, resolve, aborted: false, ticksLeft: Math.ceil(timeoutMs / TICK_MS) };
    this.#waiters.set(formatEventId(id), waiter);
    this.#timer ??= setInterval(() => this.#tick(), TICK_MS).unref();
    return waiter;
  }

  get isIdle(): boolean {
    return this.#waiters.size === 0;
  }

  deliver(answer: Answer): void {
    if (answer.cause) this.#settle(formatEventId(answer.cause), answer);
  }

  /** Ends every wait now, as if its time had run out. */
  abandonAll(): void {
    for (const id of this.#waiters.keys()) this.#settle(id, null);
  }

  #tick(): void {
    for (const [id, waiter] of this.#waiters) if (--waiter.ticksLeft < 0) this.#settle(id, null);
    if (this.#waiters.size > 0 || this.#timer === null) return;
    clearInterval(this.#timer);
    this.#timer = null;
  }

  #settle(id: string, answer: Answer | null): void {
    const waiter = this.#waiters.get(id);
    if (!waiter) return;
    this.#waiters.delete(id);
    waiter.aborted = true;
    waiter.resolve(answer);
  }
}
