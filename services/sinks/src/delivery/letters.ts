import { EventEmitter, once } from "node:events";
import type { AuditEvent } from "@headgate/audit";
import type { QueryOf, ReplyBody } from "@headgate/schemas";
import type { Desk } from "../parts.ts";
import { Courier } from "./courier.ts";
import type { Subscription } from "./round.ts";

/** One sink's dead letters. That one is to be sent again is written on it, and so outlasts a restart or a new token. */
export class Letters {
  readonly #desk: Desk;
  readonly #subscription: Subscription;
  readonly #changes = new EventEmitter();
  #courier: Courier | null = null;

  constructor(desk: Desk, subscription: Subscription) {
    this.#desk = desk;
    this.#subscription = subscription;
  }

  get #all() {
    return this.#desk.progress.letters(this.#subscription.reader);
  }

  get count(): number {
    return this.#all.size;
  }

  /** Why those that are being sent again still wait. */
  get error(): string | null {
    return this.#courier?.error ?? null;
  }

  list({ skip, limit }: QueryOf<"ListDeadLetters">): ReplyBody {
    return {
      kind: "DeadLettersFound",
      deadLetters: [...this.#all.values()].slice(skip, skip + limit),
      total: this.count,
    };
  }

  async settle({ eventIds, askedAtMs, resends }: QueryOf<"ResolveDeadLetters">): Promise<ReplyBody> {
    const { progress, signal } = this.#desk;
    const named = eventIds && new Set(eventIds);
    // A query may come again after a crash, and must not then reach letters that nobody has seen.
    const chosen = [...this.#all].filter(([id, { rejectedAtMs }]) => named?.has(id) ?? rejectedAtMs <= askedAtMs);
    const writes = chosen.map(([id, letter]) =>
      progress.setLetter(this.#subscription.reader, id, resends ? { ...letter, isDue: true } : null, signal),
    );
    await Promise.all(writes);
    this.#changes.emit("settled");
    return { kind: "DeadLettersResolved", count: chosen.length };
  }

  /** It rejects when the desk's signal aborts. */
  async keepResending(): Promise<never> {
    for (;;) {
      const due = [...this.#all.values()].filter(({ isDue }) => isDue);
      if (due.length > 0) await this.#resend(due.map(({ eventJson }) => JSON.parse(eventJson)));
      else await once(this.#changes, "settled", { signal: this.#desk.signal });
    }
  }

  async #resend(events: readonly AuditEvent[]): Promise<void> {
    const transport = this.#subscription.open();
    this.#courier = new Courier({ ...this.#desk, ...this.#subscription, transport, carriesLetters: true });
    try {
      await this.#courier.deliver(events.map((event) => ({ event })));
    } finally {
      this.#courier = null;
      await transport.close();
    }
  }
}
