import { randomBytes } from "node:crypto";
import { auditEvent, testEvent } from "@headgate/audit";
import type { QueryOf, ReplyBody, Sink, SinkStanding } from "@headgate/schemas";
import { limits } from "../limits.ts";
import type { Desk } from "../parts.ts";
import { attempt, Courier } from "./courier.ts";
import { Round, type Subscription } from "./round.ts";
import { sinkSubscription } from "./subscriptions.ts";

/** One sink, under one version of its settings. */
export class Outlet {
  readonly #desk: Desk;
  readonly #tenant: string;
  readonly #sink: Sink;
  readonly #subscription: Subscription;
  readonly #round: Round | null;
  readonly #fail: (error: unknown) => void;
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;
  /** The ids of the dead letters that wait to be sent again. */
  readonly #toResend = new Set<string>();
  #resending: Promise<void> = Promise.resolve();
  #resender: Courier | null = null;

  /** It starts once `after` has resolved, so that it never sends beside the outlet that it replaces. */
  constructor(desk: Desk, tenant: string, sink: Sink, after: Promise<void>, fail: (error: unknown) => void) {
    this.#desk = { ...desk, signal: this.#closing.signal };
    this.#tenant = tenant;
    this.#sink = sink;
    this.#fail = fail;
    this.#subscription = sinkSubscription(desk, tenant, sink);
    this.#round = sink.terms.isEnabled ? new Round(this.#desk, this.#subscription) : null;
    this.#running = after.then(() => this.#round?.run()).catch(fail);
  }

  get reader(): string {
    return this.#subscription.reader;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#running, this.#resending]);
  }

  get standing(): SinkStanding {
    return {
      id: this.#sink.id,
      error: this.#round?.courier.error ?? this.#resender?.error ?? null,
      pendingSinceMs: this.#round?.pendingSinceMs ?? null,
      deliveredAtMs: this.#round?.courier.deliveredAtMs ?? null,
      letters: this.#desk.progress.letters(this.reader).size,
    };
  }

  /** It passes the filter and the backlog by, and is tried once. */
  async test(): Promise<ReplyBody> {
    const event = testEvent(`${randomBytes(16).toString("hex")}-0`, this.#tenant, this.#sink.id, Date.now());
    const transport = this.#subscription.open();
    const late = AbortSignal.timeout(limits.testMsMax);
    const [fate] = await attempt(transport, [event], late).finally(() => transport.close());
    const reason = late.aborted ? `no answer in ${limits.testMsMax / 1000} s` : fate && "reason" in fate && fate.reason;
    return { kind: "SinkTested", eventId: event.id, error: fate?.kind === "delivered" ? null : reason || "not sent" };
  }

  listLetters({ skip, limit }: QueryOf<"ListLetters">): ReplyBody {
    const letters = [...this.#desk.progress.letters(this.reader).values()];
    return { kind: "LettersFound", letters: letters.slice(skip, skip + limit), total: letters.length };
  }

  /** A letter that is to be sent again stays a letter until it has been delivered. */
  async settleLetters({ eventIds, resends }: QueryOf<"SettleLetters">): Promise<ReplyBody> {
    const { progress, signal } = this.#desk;
    const letters = progress.letters(this.reader);
    const ids = [...new Set(eventIds ?? letters.keys())].filter((id) => letters.has(id));
    if (resends) {
      for (const id of ids) this.#toResend.add(id);
      this.#resending = this.#resending.then(() => this.#resend());
    } else await Promise.all(ids.map((id) => progress.setLetter(this.reader, id, null, signal)));
    return { kind: "LettersSettled", count: ids.length };
  }

  async #resend(): Promise<void> {
    const letters = this.#desk.progress.letters(this.reader);
    const due = [...this.#toResend].flatMap((id) => letters.get(id) ?? []);
    this.#toResend.clear();
    const transport = this.#subscription.open();
    this.#resender = new Courier({ ...this.#desk, ...this.#subscription, transport });
    try {
      await this.#resender.deliver(due.map(({ eventJson }) => ({ event: auditEvent.parse(JSON.parse(eventJson)) })));
    } catch (error) {
      if (!this.#desk.signal.aborted) this.#fail(error);
    } finally {
      this.#resender = null;
      await transport.close();
    }
  }
}
