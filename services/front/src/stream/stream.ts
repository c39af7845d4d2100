/** The front's connection to the log. `Stream.submit` appends an event and waits for the decision on it. */

import { EventEmitter, once } from "node:events";
import { entityKey } from "@headgate/engine/state";
import {
  EventIds,
  encodeEvent,
  Follower,
  NO_TENANT,
  type OutgoingRecord,
  type Topics,
  tenantPartition,
} from "@headgate/event-store";
import { APPEND_BYTES_MAX, Appender, recordBytes } from "@headgate/log";
import type { Decision, EntityKind, EventBody, EventMetadata } from "@headgate/schemas";
import type { Logger } from "pino";
import type { Metrics } from "../metrics.ts";
import { DiskFullRefusal, Refusal } from "../refusal.ts";
import type { FrontSettings } from "../settings.ts";
import { Backpressure } from "./backpressure.ts";
import { ControlState } from "./control-state.ts";
import { PendingReplies, type Reply } from "./pending-replies.ts";
import { Queries } from "./queries.ts";
import { Spool } from "./spool.ts";

const RECENT_DECISION_MS = 1000;
const LONG_POLLED: ReadonlySet<EntityKind> = new Set(["Request", "Run"]);

/**
 * The ways by which an event reaches the log. Each numbers its event ids separately, since they can overtake each
 * other.
 */
type Channel = "direct" | "recorder" | "spool" | `probe ${number}`;

/** Whose event it is: the tenant, the key and the trace. */
export type Sender = Omit<EventMetadata, "id">;

/** The front's end of the log: events go in, and their decisions come back. */
export class Stream {
  readonly topics: Topics;
  readonly control = new ControlState();
  readonly backpressure: Backpressure;
  readonly spool: Spool;
  readonly queries: Queries;
  /**
   * Emits the entity key of each approval request and run that a decision changes, for long polls. For a request it
   * also emits the key with no id, which stands for all of the tenant's requests.
   */
  readonly changes = new EventEmitter().setMaxListeners(0);
  readonly #appender: Appender;
  readonly #pending = new PendingReplies<Decision>();
  readonly #requestsChangedAt = new Map<string, number>();
  readonly #ids = new EventIds<Channel>();
  readonly #closing = new AbortController();
  readonly #followers: readonly Follower[];
  readonly #following: Promise<unknown>;
  readonly #timeoutMs: number;
  readonly #metrics: Metrics;
  readonly #logger: Logger;
  /** For each partition that is in an outage, the time at which that was noticed. */
  readonly #outagesSinceMs = new Map<number, number>();
  #diskFullCount = 0;
  #probing: Promise<boolean> | null = null;

  constructor(topics: Topics, settings: FrontSettings, metrics: Metrics, logger: Logger) {
    this.topics = topics;
    this.#metrics = metrics;
    this.#logger = logger;
    this.#timeoutMs = settings.decisionTimeoutMs;
    this.backpressure = new Backpressure(topics.log, metrics);
    this.#appender = new Appender(topics.log);
    this.spool = new Spool(settings.spoolFile, settings.spoolBytesMax, this.#appender, logger);
    this.queries = new Queries(topics, this.#appender);
    const onDecision = (partition: number, decision: Decision): void => {
      if (this.#outagesSinceMs.size > 0) this.#endOutage(partition);
      this.backpressure.countDecision(partition, decision);
      this.#pending.deliver(decision);
      for (const { entity, change } of decision.changes) {
        if (change.kind !== "Replaced" || !LONG_POLLED.has(change.state.kind)) continue;
        this.changes.emit(entity);
        if (change.state.kind !== "Request") continue;
        this.#requestsChangedAt.set(decision.tenant, decision.sequence);
        this.changes.emit(entityKey(decision.tenant, "Request"));
      }
    };
    const { signal } = this.#closing;
    // The append that failed may be the decider's, and then no waiting request will get its decision.
    topics.log.onDiskFull?.(() => {
      this.#diskFullCount += 1;
      this.#pending.abandonAll();
    }, signal);
    const parts = { ...topics, topic: "control", projection: this.control, logger, signal } as const;
    this.#followers = Array.from(
      { length: topics.log.partitionCount("decisions") },
      (_, n) => new Follower({ ...parts, onDecision: (decision) => onDecision(n, decision) }, n),
    );
    this.#following = Promise.all([
      this.queries.listen(signal, logger),
      ...this.#followers.map((follower) => follower.follow()),
    ]);
  }

  /** The sequence of the latest decision that this front saw change one of the tenant's requests, or 0. */
  requestsChangedAt(tenant: string): number {
    return this.#requestsChangedAt.get(tenant) ?? 0;
  }

  /** Makes the metadata of a new event, with the next id of its channel. */
  newMetadata({ tenant, keyId, traceparent }: Sender, channel: Channel): EventMetadata {
    return { tenant, id: this.#ids.next(tenant, channel), keyId, traceparent };
  }

  /** Appends an event to its tenant's stream, and waits for the decision on it. */
  async submit(sender: Sender, body: EventBody): Promise<Reply> {
    const metadata = this.newMetadata(sender, "direct");
    const reply = await this.send(metadata, [encodeEvent(this.topics, { metadata, body })]);
    if (reply.kind !== "decided") this.#metrics.countTimeout(reply.kind);
    return reply;
  }

  /** Appends records, and waits for the decision on the event that has this metadata. A full disk is a refusal. */
  async send(metadata: EventMetadata, postings: readonly OutgoingRecord[], extraMs = 0): Promise<Reply> {
    // Such a record could never be appended, and the silence that followed would be taken for an outage.
    if (postings.some(({ record }) => recordBytes(record) > APPEND_BYTES_MAX)) {
      throw new Refusal(413, `The request makes an event of more than ${APPEND_BYTES_MAX} bytes`);
    }
    const diskFullCount = this.#diskFullCount;
    const wait = this.#pending.expect(metadata.id, this.#timeoutMs + extraMs);
    // An append that fails shows as a wait that runs out.
    for (const { to, record } of postings) this.#appender.append(to, record, wait).catch(() => {});
    const decision = await wait.answer;
    if (decision) return { kind: "decided", decision };
    if (this.#diskFullCount !== diskFullCount) throw new DiskFullRefusal();
    // A probe belongs to no tenant, and names its partition itself.
    const event = postings.find(({ to }) => to.topic === "tool-events");
    const partition = event?.to.partition ?? tenantPartition(this.topics.log, metadata.tenant);
    if (this.#hasDecidedLately(partition)) return { kind: "overloaded", id: metadata.id };
    // A front that has yet to hear any decision, and waits only for its own events, is still starting.
    const isStarting = metadata.keyId === null && this.#followers[partition]?.silentForMs === Number.POSITIVE_INFINITY;
    // An output's chunks go to a recorder first, so their silence does not show that the decider is away.
    if (event && !isStarting) this.#beginOutage(partition);
    return { kind: "outage", id: metadata.id };
  }

  /**
   * Waits until the control state, of one tenant or of all, has caught up with the log. It gives false if that takes
   * too long.
   */
  async catchUp(tenant?: string): Promise<boolean> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), this.#timeoutMs);
    const caughtUp = Promise.all(this.#followersOf(tenant).map((follower) => follower.catchUp(late.signal)));
    const result = await Promise.race([caughtUp.then(() => true).catch(() => false), once(late.signal, "abort")]);
    clearTimeout(timer);
    return result === true;
  }

  /** Whether every partition is being decided. One that has been silent is sent a probe. */
  isDeciding(): Promise<boolean> {
    this.#probing ??= Promise.all(this.#followers.map((follower, partition) => this.#isDecided(follower, partition)))
      .then((results) => results.every(Boolean))
      .finally(() => {
        this.#probing = null;
      });
    return this.#probing;
  }

  /** Sends an event that changes nothing along the same path as a call, and says what came of it. */
  async probe(partition: number): Promise<Reply["kind"]> {
    const metadata = this.newMetadata({ tenant: NO_TENANT, keyId: null, traceparent: null }, `probe ${partition}`);
    const posting = encodeEvent(this.topics, { metadata, body: { kind: "Probed" } }, partition);
    try {
      return (await this.send(metadata, [posting])).kind;
    } catch (error) {
      if (error instanceof DiskFullRefusal) return "outage";
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#appender.close();
    await this.#following;
    this.spool.close();
  }

  async #isDecided(follower: Follower, partition: number): Promise<boolean> {
    return follower.silentForMs < RECENT_DECISION_MS || (await this.probe(partition)) === "decided";
  }

  #beginOutage(partition: number): void {
    if (this.#outagesSinceMs.has(partition)) return;
    this.#outagesSinceMs.set(partition, performance.now());
    this.#logger.error({ partition }, `an outage has begun: no decision came within ${this.#timeoutMs} ms`);
  }

  #endOutage(partition: number): void {
    const sinceMs = this.#outagesSinceMs.get(partition);
    if (sinceMs === undefined) return;
    this.#outagesSinceMs.delete(partition);
    const lastedMs = Math.round(performance.now() - sinceMs + this.#timeoutMs);
    this.#logger.warn({ partition, lastedMs }, "the outage has ended: decisions are arriving again");
  }

  #hasDecidedLately(partition: number): boolean {
    return (this.#followers[partition]?.silentForMs ?? Number.POSITIVE_INFINITY) < this.#timeoutMs / 2;
  }

  #followersOf(tenant: string | undefined): readonly Follower[] {
    if (tenant === undefined) return this.#followers;
    const partition = tenantPartition(this.topics.log, tenant);
    return this.#followers.slice(partition, partition + 1);
  }
}
