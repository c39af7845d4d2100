/** Reads the feed for one subscription, and passes the events that it wants to a `RetryingSender`. */

import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { AuditEvent } from "@headgate/audit";
import { pause } from "@headgate/common/backoff";
import { offsetAt } from "@headgate/event-store";
import type { FeedEntry } from "../feed/feed.ts";
import type { Backlog } from "../metrics.ts";
import type { PartitionContext } from "../partition-context.ts";
import { limits } from "./limits.ts";
import { RetryingSender } from "./retrying-sender.ts";
import type { Subscription } from "./subscriptions.ts";
import type { Transport } from "./transports/transport.ts";

/** Delivers a subscription's events at least once and at its own pace, until it ends or the signal aborts. */
export class Subscriber {
  readonly #context: PartitionContext;
  readonly #subscription: Subscription;
  readonly #transport: Transport;
  readonly sender: RetryingSender;
  /** The time of the oldest event that has been read and is still waiting to be delivered. */
  pendingSinceMs: number | null = null;

  constructor(context: PartitionContext, subscription: Subscription) {
    this.#context = context;
    this.#subscription = subscription;
    this.#transport = subscription.open();
    this.sender = new RetryingSender({ ...context, ...subscription, transport: this.#transport });
  }

  async run(): Promise<void> {
    const { metrics, signal } = this.#context;
    metrics.backlogs.add(this.#backlog);
    try {
      await this.#deliverAll();
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      metrics.backlogs.delete(this.#backlog);
      await this.#transport.close();
    }
  }

  async #deliverAll(): Promise<void> {
    const { log, feed, progress, partition, signal } = this.#context;
    const { reader, tenant, startsAtMs, endsWith } = this.#subscription;
    // A decision is dated before it is appended, so no decision with a later time lies before this offset.
    let from =
      progress.cursor(reader) ?? (await offsetAt(log, { topic: "decisions", partition }, startsAtMs, signal)).offset;
    for (;;) {
      progress.advance(reader, from);
      const { entries, nextOffset } = await feed.nextSettled(from, signal, tenant);
      const last = endsWith && entries.find(endsWith);
      const pending = await this.#selectEvents(last ? entries.slice(0, entries.indexOf(last) + 1) : entries);
      await this.sender.deliver(pending, ({ offset, event }) => {
        this.pendingSinceMs = event.at * 1000;
        progress.advance(reader, offset);
      });
      this.pendingSinceMs = null;
      from = last ? last.offset + 1 : nextOffset;
      progress.advance(reader, from);
      if (last) return;
      if (pending.length > 0 && feed.end - from < this.#transport.eventsMax) await pause(limits.lingerMs, signal);
    }
  }

  /** Applies the filter. Its globs can be slow, so this regularly yields the thread to the other sinks. */
  async #selectEvents(entries: readonly FeedEntry[]): Promise<{ offset: number; event: AuditEvent }[]> {
    const { wants } = this.#subscription;
    const pending = [];
    let yieldAtMs = performance.now() + limits.turnMs;
    for (const { offset, events, supersedes } of entries) {
      // A receiver that may have been sent a late verdict must get its correction, even if the filter excludes that.
      const isCorrected = supersedes !== undefined && wants(supersedes.event);
      for (const event of events)
        if (wants(event) || (isCorrected && event.supersedes)) pending.push({ offset, event });
      if (performance.now() < yieldAtMs) continue;
      await yieldToEventLoop(undefined, { signal: this.#context.signal });
      yieldAtMs = performance.now() + limits.turnMs;
    }
    return pending;
  }

  readonly #backlog = (): Backlog => {
    const { feed, progress } = this.#context;
    const { reader, label } = this.#subscription;
    return {
      reader: label,
      decisions: Math.max(0, feed.end - (progress.cursor(reader) ?? feed.end)),
      pendingSinceMs: this.pendingSinceMs,
      deadLetters: progress.deadLetters(reader).size,
    };
  };
}
