import { randomBytes } from "node:crypto";
import { testEvent } from "@headgate/audit";
import { pause } from "@headgate/log";
import type { ReplyBody, Sink, SinkStatus } from "@headgate/schemas";
import { limits } from "../limits.ts";
import type { Desk } from "../parts.ts";
import { attempt } from "./courier.ts";
import { Letters } from "./letters.ts";
import { Round, type Subscription } from "./round.ts";
import { sinkSubscription } from "./subscriptions.ts";
import { withDeadline } from "./transports/deadline.ts";

/** A sink as one decision left it. `version` is that decision's sequence. */
export type SinkVersion = { readonly tenant: string; readonly sink: Sink; readonly version: number };

/** One sink, under one version of its settings. */
export class Outlet {
  readonly letters: Letters;
  readonly #of: SinkVersion;
  readonly #subscription: Subscription;
  readonly #round: Round | null;
  readonly #closing = new AbortController();
  readonly #delivering: Promise<void>;
  readonly #resending: Promise<void>;

  /** It starts once `after` has resolved, so that it never sends beside the outlet that it replaces. */
  constructor(desk: Desk, of: SinkVersion, after: Promise<void>, fail: (error: unknown) => void) {
    const { signal } = this.#closing;
    const { isEnabled } = of.sink.terms;
    const start = (work: () => Promise<void> | undefined): Promise<void> =>
      after.then(() => (isEnabled ? work() : undefined)).catch((error) => (signal.aborted ? undefined : fail(error)));
    this.#of = of;
    this.#subscription = sinkSubscription(desk, of);
    this.#round = isEnabled ? new Round({ ...desk, signal }, this.#subscription) : null;
    this.letters = new Letters({ ...desk, signal }, this.#subscription);
    this.#delivering = start(() => this.#round?.run());
    this.#resending = start(() => this.letters.keepResending());
  }

  get reader(): string {
    return this.#subscription.reader;
  }

  get standing(): SinkStatus {
    return {
      id: this.#of.sink.id,
      error: this.#round?.courier.error ?? this.letters.error,
      pendingSinceMs: this.#round?.pendingSinceMs ?? null,
      deliveredAtMs: this.#round?.courier.deliveredAtMs ?? null,
      deadLetters: this.letters.count,
    };
  }

  /** For a sink that has been changed. A receiver that is well gets all up to the change, and so hears of that too. */
  async retire(): Promise<void> {
    const isWell = this.#round?.courier.error === null;
    if (isWell) await Promise.race([this.#delivering, pause(limits.drainMsMax, this.#closing.signal)]);
    await this.close();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#delivering, this.#resending]);
  }

  /** It passes the filter and the backlog by, and is tried once. */
  async test(): Promise<ReplyBody> {
    const event = testEvent(`${randomBytes(16).toString("hex")}-0`, this.#of.tenant, this.#of.sink.id, Date.now());
    const transport = this.#subscription.open();
    const [fate] = await attempt([event], (events) =>
      withDeadline(this.#closing.signal, (signal) => transport.send(events, signal), limits.testMsMax),
    ).finally(() => transport.close());
    const error = fate?.kind === "delivered" ? null : fate && "reason" in fate ? fate.reason : "it was not sent";
    return { kind: "SinkTested", eventId: event.id, error };
  }
}
