import { once } from "node:events";
import { entityKey, isKind, parseEntityKey } from "@headgate/engine";
import { Follower } from "@headgate/event-store";
import type { Entity, QueryOf, ReplyBody } from "@headgate/schemas";
import type { Desk } from "../parts.ts";
import { quota } from "../quota.ts";
import { Outlet } from "./outlet.ts";
import { isSinkReader } from "./subscriptions.ts";

export type SinkQuery = QueryOf<"ShowSinks" | "TestSink" | "ListDeadLetters" | "ResolveDeadLetters">;

/** Keeps an outlet open for each sink that a partition's tenants have. The log is the truth; this follows it. */
export class Outlets {
  readonly #desk: Desk;
  readonly #follower: Follower;
  readonly #sinks = new Map<string, Entity>();
  readonly #open = new Map<string, Outlet>();
  readonly #failure = new AbortController();
  /** Those of earlier versions, while they finish. */
  readonly #retiring = new Set<Outlet>();
  /** For each sink, resolves once all its earlier versions have closed. */
  readonly #retired = new Map<string, Promise<void>>();
  readonly #testing = quota(1, "Another test event is under way. Try again.");
  /** Until then the versions are old ones, and a sink that has since been removed must send nothing. */
  #hasCaughtUp = false;

  constructor(desk: Desk) {
    this.#desk = desk;
    this.#follower = new Follower({ ...desk, topic: "control", kinds: ["Sink"], view: this }, desk.partition);
  }

  jobs(): Promise<unknown>[] {
    return [this.#follower.follow(), this.#run()];
  }

  set(key: string, entity: Entity): void {
    if (parseEntityKey(key).kind !== "Sink" || entity.version <= (this.#sinks.get(key)?.version ?? 0)) return;
    this.#sinks.set(key, entity);
    if (this.#hasCaughtUp) this.#reopen(key, entity);
  }

  async reply(tenant: string, query: SinkQuery): Promise<ReplyBody> {
    await this.#catchUp();
    if (query.kind === "ShowSinks") {
      const own = [...this.#open].filter(([key]) => parseEntityKey(key).tenant === tenant);
      return { kind: "SinksFound", statuses: own.map(([, outlet]) => outlet.standing) };
    }
    const outlet = this.#open.get(entityKey(tenant, "Sink", query.id));
    if (!outlet) return { kind: "NothingFound" };
    if (query.kind === "TestSink") return this.#testing(tenant, () => outlet.test());
    return query.kind === "ListDeadLetters" ? outlet.letters.list(query) : outlet.letters.settle(query);
  }

  async #run(): Promise<void> {
    const ended = AbortSignal.any([this.#desk.signal, this.#failure.signal]);
    try {
      await this.#catchUp();
      if (!ended.aborted) await once(ended, "abort");
      this.#failure.signal.throwIfAborted();
    } finally {
      this.#hasCaughtUp = false;
      await Promise.all([...this.#retiring, ...this.#open.values()].map((outlet) => outlet.close()));
    }
  }

  async #catchUp(): Promise<void> {
    await this.#follower.catchUp(this.#desk.signal);
    this.#desk.signal.throwIfAborted();
    if (this.#hasCaughtUp) return;
    this.#hasCaughtUp = true;
    for (const [key, entity] of this.#sinks) this.#reopen(key, entity);
    const live = new Set([...this.#open.values()].map(({ reader }) => reader));
    for (const reader of this.#desk.progress.readers)
      if (isSinkReader(reader) && !live.has(reader)) this.#forget(reader);
  }

  #reopen(key: string, { state, version }: Entity): void {
    const earlier = this.#open.get(key);
    this.#open.delete(key);
    const retired = Promise.all([this.#retired.get(key), earlier && this.#retire(earlier)]).then(() => {});
    this.#retired.set(key, retired);
    if (isKind(state, "Sink")) {
      const of = { tenant: parseEntityKey(key).tenant, sink: state, version };
      this.#open.set(key, new Outlet(this.#desk, of, retired, (error) => this.#failure.abort(error)));
    }
    if (earlier && earlier.reader !== this.#open.get(key)?.reader) this.#forget(earlier.reader, retired);
  }

  async #retire(outlet: Outlet): Promise<void> {
    this.#retiring.add(outlet);
    await outlet.retire();
    this.#retiring.delete(outlet);
  }

  /** What is left over is found again at the next start. */
  #forget(reader: string, after = Promise.resolve()): void {
    const { progress, logger, signal } = this.#desk;
    after
      .then(() => progress.forget(reader, signal))
      .catch((err) => signal.aborted || logger.warn({ err, sink: reader }, "could not forget a sink's progress"));
  }
}
