/** Runs one sink: its deliveries, its dead letters and its test events. */

import { randomBytes } from "node:crypto";
import { testEvent } from "@headgate/audit";
import { pause } from "@headgate/common/backoff";
import type { ReplyBody, SinkStatus } from "@headgate/schemas";
import type { PartitionContext } from "../partition-context.ts";
import { DeadLetterQueue } from "./dead-letters.ts";
import { limits } from "./limits.ts";
import { Subscriber } from "./subscriber.ts";
import { type SinkVersion, type Subscription, sinkSubscription } from "./subscriptions.ts";
import { withDeadline } from "./transports/deadline.ts";
import { sendOrDefer } from "./transports/transport.ts";

/** Runs one version of a sink's settings. A change of settings replaces the runner. */
export class SinkRunner {
  readonly deadLetters: DeadLetterQueue;
  readonly #version: SinkVersion;
  readonly #subscription: Subscription;
  readonly #subscriber: Subscriber | null;
  readonly #closing = new AbortController();
  readonly #delivering: Promise<void>;
  readonly #resending: Promise<void>;

  /**
   * Sending starts once `after` has resolved, so that this runner never sends at the same time as the one that it
   * replaces.
   */
  constructor(context: PartitionContext, version: SinkVersion, after: Promise<void>, fail: (error: unknown) => void) {
    const { signal } = this.#closing;
    const { isEnabled } = version.sink.terms;
    const start = (work: () => Promise<void> | undefined): Promise<void> =>
      after.then(() => (isEnabled ? work() : undefined)).catch((error) => (signal.aborted ? undefined : fail(error)));
    this.#version = version;
    this.#subscription = sinkSubscription(context, version);
    this.#subscriber = isEnabled ? new Subscriber({ ...context, signal }, this.#subscription) : null;
    this.deadLetters = new DeadLetterQueue({ ...context, signal }, this.#subscription);
    this.#delivering = start(() => this.#subscriber?.run());
    this.#resending = start(() => this.deadLetters.keepResending());
  }

  get reader(): string {
    return this.#subscription.reader;
  }

  get status(): SinkStatus {
    return {
      id: this.#version.sink.id,
      error: this.#subscriber?.sender.error ?? this.deadLetters.error,
      pendingSinceMs: this.#subscriber?.pendingSinceMs ?? null,
      deliveredAtMs: this.#subscriber?.sender.deliveredAtMs ?? null,
      deadLetters: this.deadLetters.count,
    };
  }

  /**
   * Closes the runner of a sink that was changed. A healthy receiver first gets all events up to and including the
   * change.
   */
  async retire(): Promise<void> {
    const isHealthy = this.#subscriber?.sender.error === null;
    if (isHealthy) await Promise.race([this.#delivering, pause(limits.drainMsMax, this.#closing.signal)]);
    await this.close();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#delivering, this.#resending]);
  }

  /** Sends a test event once, bypassing the filter and the backlog. */
  async test(): Promise<ReplyBody> {
    const { tenant, sink } = this.#version;
    const event = testEvent(`${randomBytes(16).toString("hex")}-0`, tenant, sink.id, Date.now());
    const transport = this.#subscription.open();
    const [result] = await sendOrDefer([event], () =>
      withDeadline(this.#closing.signal, (signal) => transport.send([event], signal), limits.testMsMax),
    ).finally(() => transport.close());
    const error = result?.kind === "delivered" ? null : (result?.reason ?? "it was not sent");
    return { kind: "SinkTested", eventId: event.id, error };
  }
}
