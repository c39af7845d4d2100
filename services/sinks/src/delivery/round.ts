import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuditEvent } from "@headgate/audit";
import { offsetAt } from "@headgate/event-store";
import { pause } from "@headgate/log";
import type { Entry } from "../feed.ts";
import { limits } from "../limits.ts";
import type { Backlog } from "../metrics.ts";
import type { Desk } from "../parts.ts";
import { Courier } from "./courier.ts";
import type { Transport } from "./transports/port.ts";

/** Which events go where. */
export type Subscription = {
  /** The name under which its progress is kept. */
  readonly reader: string;
  readonly label: string;
  /** With none, every tenant's events. */
  readonly tenant?: string;
  readonly startsAtMs: number;
  readonly wants: (event: AuditEvent) => boolean;
  /** Whether this decision ends the subscription. It is the last that is sent. */
  readonly endsWith?: (entry: Entry) => boolean;
  readonly open: () => Transport;
};

/** Takes one subscription through the decisions, at least once and at its own pace, until it ends or the signal aborts. */
export class Round {
  readonly #desk: Desk;
  readonly #subscription: Subscription;
  readonly #transport: Transport;
  readonly courier: Courier;
  /** The time of the oldest event that is in hand and not settled. */
  pendingSinceMs: number | null = null;

  constructor(desk: Desk, subscription: Subscription) {
    this.#desk = desk;
    this.#subscription = subscription;
    this.#transport = subscription.open();
    this.courier = new Courier({ ...desk, ...subscription, transport: this.#transport });
  }

  async run(): Promise<void> {
    const { metrics, signal } = this.#desk;
    metrics.backlogs.add(this.#backlog);
    try {
      await this.#go();
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      metrics.backlogs.delete(this.#backlog);
      await this.#transport.close();
    }
  }

  async #go(): Promise<void> {
    const { log, feed, progress, partition, signal } = this.#desk;
    const { reader, tenant, startsAtMs, endsWith } = this.#subscription;
    // A decision is dated before it is appended, so none of a later date lies before this offset.
    let from =
      progress.cursor(reader) ?? (await offsetAt(log, { topic: "decisions", partition }, startsAtMs, signal)).offset;
    for (;;) {
      progress.advance(reader, from);
      const { entries, nextOffset } = await feed.nextSettled(from, signal, tenant);
      const last = endsWith && entries.find(endsWith);
      const parcels = await this.#parcelsOf(last ? entries.slice(0, entries.indexOf(last) + 1) : entries);
      await this.courier.deliver(parcels, ({ offset, event }) => {
        this.pendingSinceMs = event.at * 1000;
        progress.advance(reader, offset);
      });
      this.pendingSinceMs = null;
      from = last ? last.offset + 1 : nextOffset;
      progress.advance(reader, from);
      if (last) return;
      if (parcels.length > 0 && feed.end - from < this.#transport.eventsMax) await pause(limits.lingerMs, signal);
    }
  }

  /** A filter's globs can be slow, so it takes turns with the other sinks. */
  async #parcelsOf(entries: readonly Entry[]): Promise<{ offset: number; event: AuditEvent }[]> {
    const { wants } = this.#subscription;
    const parcels = [];
    let turnEndsMs = performance.now() + limits.turnMs;
    for (const { offset, events, supersedes } of entries) {
      // A receiver that may have been sent a late verdict must get its correction, whatever the filter says of that.
      const isCorrected = supersedes !== undefined && wants(supersedes.event);
      for (const event of events)
        if (wants(event) || (isCorrected && event.supersedes)) parcels.push({ offset, event });
      if (performance.now() < turnEndsMs) continue;
      await nextTurn(undefined, { signal: this.#desk.signal });
      turnEndsMs = performance.now() + limits.turnMs;
    }
    return parcels;
  }

  readonly #backlog = (): Backlog => {
    const { feed, progress } = this.#desk;
    const { reader, label } = this.#subscription;
    return {
      reader: label,
      decisions: Math.max(0, feed.end - (progress.cursor(reader) ?? feed.end)),
      pendingSinceMs: this.pendingSinceMs,
      letters: progress.letters(reader).size,
    };
  };
}
