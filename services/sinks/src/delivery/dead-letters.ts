/** Lists, discards and resends the events that a sink's receiver rejected. */

import { EventEmitter, once } from "node:events";
import type { AuditEvent } from "@headgate/audit";
import type { QueryOf, ReplyBody } from "@headgate/schemas";
import type { PartitionContext } from "../partition-context.ts";
import { RetryingSender } from "./retrying-sender.ts";
import type { Subscription } from "./subscriptions.ts";

/**
 * One sink's dead letters. A request to resend one is stored on the dead letter itself, so it survives a restart or a
 * change of credentials.
 */
export class DeadLetterQueue {
  readonly #context: PartitionContext;
  readonly #subscription: Subscription;
  readonly #changes = new EventEmitter();
  #sender: RetryingSender | null = null;

  constructor(context: PartitionContext, subscription: Subscription) {
    this.#context = context;
    this.#subscription = subscription;
  }

  get #all() {
    return this.#context.progress.deadLetters(this.#subscription.reader);
  }

  get count(): number {
    return this.#all.size;
  }

  /** Why the dead letters that are being resent are still waiting, or null. */
  get error(): string | null {
    return this.#sender?.error ?? null;
  }

  list({ skip, limit }: QueryOf<"ListDeadLetters">): ReplyBody {
    return {
      kind: "DeadLettersFound",
      deadLetters: [...this.#all.values()].slice(skip, skip + limit),
      total: this.count,
    };
  }

  /** Discards the chosen dead letters, or marks them to be resent. */
  async resolve({ eventIds, askedAtMs, resends }: QueryOf<"ResolveDeadLetters">): Promise<ReplyBody> {
    const { progress, signal } = this.#context;
    const named = eventIds && new Set(eventIds);
    // A query may be redelivered after a crash, and must not then affect dead letters that were added since it was
    // made.
    const chosen = [...this.#all].filter(([id, { rejectedAtMs }]) => named?.has(id) ?? rejectedAtMs <= askedAtMs);
    const writes = chosen.map(([id, deadLetter]) =>
      progress.setDeadLetter(this.#subscription.reader, id, resends ? { ...deadLetter, isDue: true } : null, signal),
    );
    await Promise.all(writes);
    this.#changes.emit("settled");
    return { kind: "DeadLettersResolved", count: chosen.length };
  }

  /** Resends dead letters as they become due. It rejects when the context's signal aborts. */
  async keepResending(): Promise<never> {
    for (;;) {
      const due = [...this.#all.values()].filter(({ isDue }) => isDue);
      if (due.length > 0) await this.#resend(due.map(({ eventJson }) => JSON.parse(eventJson)));
      else await once(this.#changes, "settled", { signal: this.#context.signal });
    }
  }

  async #resend(events: readonly AuditEvent[]): Promise<void> {
    const transport = this.#subscription.open();
    this.#sender = new RetryingSender({ ...this.#context, ...this.#subscription, transport, resendsDeadLetters: true });
    try {
      await this.#sender.deliver(events.map((event) => ({ event })));
    } finally {
      this.#sender = null;
      await transport.close();
    }
  }
}
