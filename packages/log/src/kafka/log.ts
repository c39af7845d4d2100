import { TOPICS, type Topic, topics } from "@headgate/schemas";
import type { Logger } from "pino";
import { checkAppend, checkPartition, logClosed, nameOf } from "../checks.ts";
import type { Work } from "../claims.ts";
import { pack } from "../packing.ts";
import type { Batch, Bounds, Log, Membership, NewRecord, PackedBatch, Partition, ReadOptions, Sieve } from "../port.ts";
import type { LogReader } from "../reading.ts";
import { listBounds } from "./bounds.ts";
import { Cluster, type KafkaPartition, type Security } from "./cluster.ts";
import { Member } from "./member.ts";
import { LAYOUT_SPEC } from "./pinned-count.ts";
import { produce } from "./produce.ts";
import { isFinalRefusal } from "./protocol.ts";
import { type Layout, provision } from "./provision.ts";
import { readPartition } from "./reader.ts";
import { PATIENCE_MS, retrying } from "./retrying.ts";
import type { Route } from "./route.ts";
import { byTenant, canTellCount, isLed, type Survey, survey, tenantCount, Unfit } from "./survey.ts";
import { retentionMsOf } from "./topic-settings.ts";

/** The least that a broker allows by default. */
const SESSION_TIMEOUT_MS = 6000;

export type KafkaLogOptions = Layout &
  Security & {
    readonly clientId: string;
    /** How long a silent member keeps its partitions. */
    readonly sessionTimeoutMs?: number | undefined;
    readonly logger: Logger;
  };

/** `join` does not wait for a coordinator that is out of reach. `hasJoined` says whether every group has answered. */
export type GroupedLog = Log & { hasJoined(): boolean };

export async function openKafkaLog(options: KafkaLogOptions): Promise<GroupedLog> {
  const cluster = new Cluster(options.brokers, options.clientId, options);
  try {
    const provided = await provision(cluster, options);
    const { pinnedCount } = provided;
    const grown = byTenant(provided).flatMap(({ name, partitions }) => (partitions.length > pinnedCount ? [name] : []));
    if (grown.length > 0) {
      options.logger.warn(
        { topics: grown },
        `partitions were added, and go unused: tenants stay on the first ${pinnedCount}`,
      );
    }
    return new KafkaLog(cluster, provided, pinnedCount, options);
  } catch (cause) {
    cluster.close();
    throw new Error(`cannot open the log: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}

export type KafkaInspection = Survey & {
  /** The count that tenants are hashed by, or why no process could start on these topics. Null if it cannot be read. */
  readonly tenantPartitions: number | { readonly unfit: string } | null;
  /** Null while a topic is missing, a partition has no leader, or the count is in doubt. */
  readonly log: LogReader | null;
  close(): void;
};

/** Looks at the topics as they are, and creates and writes nothing. */
export async function inspectKafkaLog(options: KafkaLogOptions): Promise<KafkaInspection> {
  const cluster = new Cluster(options.brokers, options.clientId, options);
  const { topicPrefix } = options;
  try {
    await cluster.reach([`${topicPrefix}decisions`]);
    const surveyed = await survey(cluster, topicPrefix);
    const count = canTellCount(surveyed) ? await tenantCount(cluster, surveyed, options).catch(whyUnfit) : null;
    const isWhole = surveyed.found.every(isLed) && surveyed.missing.every(({ spec }) => spec === LAYOUT_SPEC);
    const log = isWhole && typeof count === "number" ? new KafkaLog(cluster, surveyed, count, options) : null;
    return { ...surveyed, tenantPartitions: count, log, close: () => cluster.close() };
  } catch (error) {
    cluster.close();
    throw error;
  }
}

function whyUnfit(error: unknown): { unfit: string } {
  if (error instanceof Unfit) return { unfit: error.message };
  throw error;
}

function countsOf({ found }: Survey, tenantPartitions: number, topicPrefix: string): Map<Topic, number> {
  const counts = new Map<Topic, number>();
  for (const topic of TOPICS) {
    const actual = found.find(({ name }) => name === topicPrefix + topic)?.partitions.length ?? 0;
    counts.set(topic, topics[topic].partitionedBy === "tenant" ? tenantPartitions : actual);
  }
  return counts;
}

class KafkaLog implements GroupedLog {
  readonly #cluster: Cluster;
  readonly #surveyed: Survey;
  readonly #counts: ReadonlyMap<Topic, number>;
  readonly #options: KafkaLogOptions;
  readonly #routes = new Map<string, Route>();
  readonly #members = new Set<Member>();
  readonly #appends = new Set<Promise<number>>();
  #closing: Promise<void> | null = null;

  constructor(cluster: Cluster, surveyed: Survey, tenantPartitions: number, options: KafkaLogOptions) {
    this.#cluster = cluster;
    this.#surveyed = surveyed;
    this.#counts = countsOf(surveyed, tenantPartitions, options.topicPrefix);
    this.#options = options;
  }

  retentionMs(topic: Topic): number {
    return retentionMsOf(
      this.#surveyed.found.find(({ name }) => name === this.#options.topicPrefix + topic)?.settings ?? {},
    );
  }

  partitionCount(topic: Topic): number {
    const count = this.#counts.get(topic);
    if (count === undefined) throw new RangeError(`there is no topic ${topic}`);
    return count;
  }

  async append(to: Partition, records: readonly NewRecord[]): Promise<number> {
    checkAppend(this, to, records);
    const append = produce(this.#route("append", to), this.#inKafka(to), records, this.#cluster.closed);
    this.#appends.add(append);
    try {
      return await append;
    } finally {
      this.#appends.delete(append);
    }
  }

  async bounds(of: Partition): Promise<Bounds> {
    checkPartition(this, of);
    return retrying(
      { forMs: PATIENCE_MS, signal: this.#cluster.closed, again: (error) => !isFinalRefusal(error) },
      () => listBounds(this.#route("bounds", of), this.#inKafka(of)),
    );
  }

  async *read(at: Partition, options: ReadOptions): AsyncIterable<Batch> {
    if (options.signal.aborted) return;
    this.#cluster.closed.throwIfAborted();
    checkPartition(this, at);
    const source = { cluster: this.#cluster, at, inKafka: this.#inKafka(at), logger: this.#options.logger };
    yield* readPartition(source, options);
  }

  async *readPacked(at: Partition, options: ReadOptions, sieve: Sieve): AsyncIterable<PackedBatch> {
    for await (const batch of this.read(at, options)) yield pack(batch, sieve);
  }

  async join(group: string, topic: Topic, work: Work): Promise<Membership> {
    if (this.#closing !== null) throw logClosed();
    const { topicPrefix, sessionTimeoutMs = SESSION_TIMEOUT_MS, logger } = this.#options;
    const member = new Member(
      {
        cluster: this.#cluster,
        groupId: topicPrefix + group,
        topic: topicPrefix + topic,
        partitionCount: this.partitionCount(topic),
        sessionTimeoutMs,
        logger: logger.child({ group, topic }),
      },
      work,
    );
    const leave = async (): Promise<void> => {
      await member.leave();
      this.#members.delete(member);
    };
    this.#members.add(member);
    try {
      await member.started;
    } catch (cause) {
      await leave();
      throw new Error(`cannot join the group ${group}: ${cause instanceof Error ? cause.message : cause}`, { cause });
    }
    return { leave };
  }

  hasJoined(): boolean {
    return [...this.#members].every((member) => member.hasJoined);
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    await Promise.all([...this.#members].map((member) => member.leave()));
    await Promise.allSettled(this.#appends);
    this.#cluster.close();
  }

  #inKafka({ topic, partition }: Partition): KafkaPartition {
    return { topic: this.#options.topicPrefix + topic, partition };
  }

  #route(purpose: "append" | "bounds", at: Partition): Route {
    const name = `${purpose} ${nameOf(at)}`;
    const route = this.#routes.get(name) ?? this.#cluster.leaderRoute(this.#inKafka(at));
    this.#routes.set(name, route);
    return route;
  }
}
