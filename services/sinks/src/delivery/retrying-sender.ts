/**
 * The retry loop that every sink shares. It sends events through a transport, backs off when they are deferred, and
 * stores those that are rejected as dead letters.
 */

import type { AuditEvent } from "@headgate/audit";
import { Backoff } from "@headgate/common/backoff";
import type { PartitionContext } from "../partition-context.ts";
import { limits } from "./limits.ts";
import { type Deferred, type DeliveryResult, deferred, sendOrDefer, type Transport } from "./transports/transport.ts";

export type SenderOptions = Pick<PartitionContext, "progress" | "metrics" | "logger" | "signal"> & {
  /** The reader under whose name the dead letters are stored. */
  readonly reader: string;
  /** The `reader` label in the metrics. */
  readonly label: string;
  readonly transport: Transport;
  /** Set when the events are dead letters being sent again. One that is discarded meanwhile is then skipped. */
  readonly resendsDeadLetters?: boolean;
};

/** An event that is waiting to be sent. */
export type PendingEvent = { readonly event: AuditEvent };

/** Sends events until each is delivered or is stored as a dead letter. */
export class RetryingSender {
  readonly #options: SenderOptions;
  readonly #backoff = new Backoff(limits.backoff);
  /** Why the latest attempt left events waiting, or null if it left none. */
  error: string | null = null;
  deliveredAtMs: number | null = null;

  constructor(options: SenderOptions) {
    this.#options = options;
  }

  /**
   * Resolves once every event is delivered or stored. Around each attempt, `onWaiting` gets the first event that is
   * neither. It rejects when the signal aborts.
   */
  async deliver<P extends PendingEvent>(
    pending: readonly P[],
    onWaiting: (first: P) => void = () => {},
  ): Promise<void> {
    const { transport, signal } = this.#options;
    let [batch, taken]: [P[], number] = [[], 0];
    for (;;) {
      const more = pending.slice(taken, taken + transport.eventsMax - batch.length);
      [batch, taken] = [[...batch, ...more].filter(({ event }) => this.#isWanted(event)), taken + more.length];
      if (!batch[0] && taken === pending.length) return;
      if (!batch[0]) continue;
      onWaiting(batch[0]);
      signal.throwIfAborted();
      const events = batch.map(({ event }) => event);
      const returned = await sendOrDefer(events, () => transport.send(events, signal));
      const results = await this.#recordResults(events, returned);
      const left = batch.filter((_, index) => results[index]?.kind === "deferred");
      if (left.length < batch.length) this.#backoff.reset();
      batch = left;
      if (batch[0]) onWaiting(batch[0]);
      await this.#waitToRetry(results.filter((result) => result.kind === "deferred"));
    }
  }

  #isWanted({ id }: AuditEvent): boolean {
    const { resendsDeadLetters, progress, reader } = this.#options;
    return !resendsDeadLetters || progress.deadLetters(reader).has(id);
  }

  /**
   * Updates the dead letters and the metrics. Returns the results, in which a rejection is deferred if no more dead
   * letters fit.
   */
  async #recordResults(events: readonly AuditEvent[], results: readonly DeliveryResult[]): Promise<DeliveryResult[]> {
    const { progress, reader, label, metrics, signal } = this.#options;
    const deadLetters = progress.deadLetters(reader);
    const writes: Promise<void>[] = [];
    let freeSlots = limits.deadLettersMax - deadLetters.size;
    const recorded = events.map((event, index): DeliveryResult => {
      const result = results[index] ?? deferred("the sink did not say what became of the event");
      if (result.kind === "delivered") {
        this.deliveredAtMs = Date.now();
        if (deadLetters.has(event.id)) writes.push(progress.setDeadLetter(reader, event.id, null, signal));
      } else if (result.kind === "rejected" && this.#isWanted(event)) {
        if (!deadLetters.has(event.id) && freeSlots-- <= 0)
          return deferred(`there are ${limits.deadLettersMax} dead letters, and then: ${result.reason}`);
        const deadLetter = {
          eventJson: JSON.stringify(event),
          reason: result.reason,
          rejectedAtMs: Date.now(),
          isDue: false,
        };
        writes.push(progress.setDeadLetter(reader, event.id, { kind: "SinkDeadLetter", ...deadLetter }, signal));
      }
      return result;
    });
    await Promise.all(writes);
    for (const kind of ["delivered", "rejected", "deferred"]) {
      const count = signal.aborted ? 0 : recorded.filter((result) => result.kind === kind).length;
      metrics.events.inc({ reader: label, fate: kind }, count);
    }
    return recorded;
  }

  async #waitToRetry(deferrals: readonly Deferred[]): Promise<void> {
    const { logger, signal, reader: sink } = this.#options;
    if (signal.aborted) return;
    const reason = deferrals[0]?.reason ?? null;
    if (reason !== null && this.error === null)
      logger.warn({ sink, reason }, "a sink is failing, and will keep trying");
    if (reason === null && this.error !== null) logger.info({ sink }, "a sink delivers again");
    this.error = reason;
    if (reason === null) return;
    const askedMs = Math.min(limits.retryAfterMsMax, Math.max(...deferrals.map(({ afterMs }) => afterMs ?? 0)));
    await this.#backoff.wait(signal, askedMs);
  }
}
