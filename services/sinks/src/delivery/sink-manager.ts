/**
 * Starts and stops the sinks of a partition's tenants as the `control` topic changes, and answers queries about them.
 */

import { once } from "node:events";
import { entityKey, isKind, parseEntityKey } from "@headgate/engine/state";
import { Follower } from "@headgate/event-store";
import type { Entity, QueryOf, ReplyBody } from "@headgate/schemas";
import type { PartitionContext } from "../partition-context.ts";
import { limitPerTenant } from "../query-limit.ts";
import { SinkRunner } from "./sink-runner.ts";
import { isSinkReader } from "./subscriptions.ts";

export type SinkQuery = QueryOf<"ShowSinks" | "TestSink" | "ListDeadLetters" | "ResolveDeadLetters">;

/** Keeps one `SinkRunner` open for each sink. */
export class SinkManager {
  readonly #context: PartitionContext;
  readonly #follower: Follower;
  readonly #sinks = new Map<string, Entity>();
  readonly #open = new Map<string, SinkRunner>();
  readonly #failure = new AbortController();
  /** The runners of earlier versions, while they finish. */
  readonly #retiring = new Set<SinkRunner>();
  /** For each sink, resolves once all its earlier versions have closed. */
  readonly #retired = new Map<string, Promise<void>>();
  readonly #limitTests = limitPerTenant(1, "Another test event is under way. Try again.");
  /**
   * Until this is true the versions may be out of date, and a sink that has since been removed must not send anything.
   */
  #hasCaughtUp = false;

  constructor(context: PartitionContext) {
    this.#context = context;
    this.#follower = new Follower(
      { ...context, topic: "control", kinds: ["Sink"], projection: this },
      context.partition,
    );
  }

  /** Starts following the sinks. The jobs end when the partition's signal aborts or a runner fails. */
  jobs(): Promise<unknown>[] {
    return [this.#follower.follow(), this.#run()];
  }

  /** The follower calls this with each new version of an entity. */
  set(key: string, entity: Entity): void {
    if (parseEntityKey(key).kind !== "Sink" || entity.version <= (this.#sinks.get(key)?.version ?? 0)) return;
    this.#sinks.set(key, entity);
    if (this.#hasCaughtUp) this.#reopen(key, entity);
  }

  async reply(tenant: string, query: SinkQuery): Promise<ReplyBody> {
    await this.#catchUp();
    if (query.kind === "ShowSinks") {
      const own = [...this.#open].filter(([key]) => parseEntityKey(key).tenant === tenant);
      return { kind: "SinksFound", statuses: own.map(([, runner]) => runner.status) };
    }
    const runner = this.#open.get(entityKey(tenant, "Sink", query.id));
    if (!runner) return { kind: "NothingFound" };
    if (query.kind === "TestSink") return this.#limitTests(tenant, () => runner.test());
    return query.kind === "ListDeadLetters" ? runner.deadLetters.list(query) : runner.deadLetters.resolve(query);
  }

  async #run(): Promise<void> {
    const ended = AbortSignal.any([this.#context.signal, this.#failure.signal]);
    try {
      await this.#catchUp();
      if (!ended.aborted) await once(ended, "abort");
      this.#failure.signal.throwIfAborted();
    } finally {
      this.#hasCaughtUp = false;
      await Promise.all([...this.#retiring, ...this.#open.values()].map((runner) => runner.close()));
    }
  }

  async #catchUp(): Promise<void> {
    await this.#follower.catchUp(this.#context.signal);
    this.#context.signal.throwIfAborted();
    if (this.#hasCaughtUp) return;
    this.#hasCaughtUp = true;
    for (const [key, entity] of this.#sinks) this.#reopen(key, entity);
    const live = new Set([...this.#open.values()].map(({ reader }) => reader));
    for (const reader of this.#context.progress.readers)
      if (isSinkReader(reader) && !live.has(reader)) this.#forget(reader);
  }

  #reopen(key: string, { state, version }: Entity): void {
    const earlier = this.#open.get(key);
    this.#open.delete(key);
    const retired = Promise.all([this.#retired.get(key), earlier && this.#retire(earlier)]).then(() => {});
    this.#retired.set(key, retired);
    if (isKind(state, "Sink")) {
      const of = { tenant: parseEntityKey(key).tenant, sink: state, version };
      this.#open.set(key, new SinkRunner(this.#context, of, retired, (error) => this.#failure.abort(error)));
    }
    if (earlier && earlier.reader !== this.#open.get(key)?.reader) this.#forget(earlier.reader, retired);
  }

  async #retire(runner: SinkRunner): Promise<void> {
    this.#retiring.add(runner);
    await runner.retire();
    this.#retiring.delete(runner);
  }

  /** Deletes a removed sink's progress. If that fails, it is tried again at the next start. */
  #forget(reader: string, after = Promise.resolve()): void {
    const { progress, logger, signal } = this.#context;
    after
      .then(() => progress.forget(reader, signal))
      .catch((err) => signal.aborted || logger.warn({ err, sink: reader }, "could not forget a sink's progress"));
  }
}
