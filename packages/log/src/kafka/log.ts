/** The log on Apache Kafka. */

import { messageOf } from "@headgate/common/errors";
import { TOPICS, type Topic, topics } from "@headgate/schemas";
import type { Logger } from "pino";
import { checkAppend, checkPartition, logClosed, nameOf } from "../checks.ts";
import type { Work } from "../claims.ts";
import { landedInPlace } from "../fence.ts";
import type {
  Batch,
  Bounds,
  Log,
  LogReader,
  Membership,
  NewRecord,
  PackedBatch,
  Partition,
  ReadOptions,
  RecordFilter,
} from "../port.ts";
import { Cluster, type KafkaPartition, type Security } from "./cluster.ts";
import { listBounds } from "./fetch.ts";
import { Member } from "./member.ts";
import { LAYOUT_SPEC } from "./pinned-count.ts";
import { produce } from "./produce.ts";
import { isFinalRefusal } from "./protocol.ts";
import { provision, type TopicOptions } from "./provision.ts";
import { readPartition } from "./reader.ts";
import { LEADER_RETRY_MS, retry } from "./retry.ts";
import type { Route } from "./route.ts";
import { retentionMsOf } from "./topic-settings.ts";
import {
  describeTopics,
  type FoundTopic,
  findTenantPartitions,
  grownTopics,
  hasLeaders,
  TopicSetupError,
  type TopicsDescription,
} from "./topics.ts";

/** The default session timeout of a group member, which is the least that a broker allows by default. */
const SESSION_TIMEOUT_MS = 6000;

/** Where the log's topics are, and how to connect to their brokers. */
export type KafkaLogOptions = TopicOptions &
  Security & {
    readonly clientId: string;
    /** How long a silent member keeps its partitions. */
    readonly sessionTimeoutMs?: number | undefined;
    readonly logger: Logger;
  };

/**
 * A log that can say whether all its groups have been joined. That is needed because `join` does not wait for a
 * coordinator that cannot be reached.
 */
export type GroupedLog = Log & { hasJoined(): boolean };

/** Opens the log, and creates any topics that are missing. It throws, with the reason, if the topics cannot be used. */
export async function openKafkaLog(options: KafkaLogOptions): Promise<GroupedLog> {
  const cluster = new Cluster(options.brokers, options.clientId, options);
  try {
    const { found, pinnedCount } = await provision(cluster, options);
    const grown = grownTopics(found, pinnedCount).map(({ name }) => name);
    const warning = `partitions were added, and go unused: tenants stay on the first ${pinnedCount}`;
    if (grown.length > 0) options.logger.warn({ topics: grown }, warning);
    return new KafkaLog(cluster, found, pinnedCount, options);
  } catch (cause) {
    cluster.close();
    throw new Error(`cannot open the log: ${messageOf(cause)}`, { cause });
  }
}

/** What `doctor` needs to know of a log on Kafka. */
export type KafkaInspection = TopicsDescription & {
  /**
   * The number of partitions that tenants are hashed over, or why no process could start on these topics. It is null if
   * it cannot be read.
   */
  readonly tenantPartitions: number | { readonly problem: string } | null;
  /**
   * The log, for reading. It is null while a topic is missing, a partition has no leader, or `tenantPartitions` is not
   * a number.
   */
  readonly log: LogReader | null;
  close(): void;
};

/** Describes the topics as they are. It creates and writes nothing. */
export async function inspectKafkaLog(options: KafkaLogOptions): Promise<KafkaInspection> {
  const cluster = new Cluster(options.brokers, options.clientId, options);
  const { topicPrefix } = options;
  try {
    await cluster.checkReachable([`${topicPrefix}decisions`]);
    const description = await describeTopics(cluster, topicPrefix);
    const { found, missing } = description;
    const count = await findTenantPartitions(cluster, description, options).catch(asProblem);
    const isReadable = found.every(hasLeaders) && missing.every(({ spec }) => spec === LAYOUT_SPEC);
    const log = isReadable && typeof count === "number" ? new KafkaLog(cluster, found, count, options) : null;
    return { ...description, tenantPartitions: count, log, close: () => cluster.close() };
  } catch (error) {
    cluster.close();
    throw error;
  }
}

function asProblem(error: unknown): { problem: string } {
  if (error instanceof TopicSetupError) return { problem: error.message };
  throw error;
}

class KafkaLog implements GroupedLog {
  readonly #cluster: Cluster;
  readonly #topics = new Map<Topic, { readonly partitionCount: number; readonly retentionMs: number }>();
  readonly #options: KafkaLogOptions;
  readonly #routes = new Map<string, Route>();
  readonly #members = new Set<Member>();
  readonly #appends = new Set<Promise<number>>();
  #closing: Promise<void> | null = null;

  constructor(cluster: Cluster, found: readonly FoundTopic[], tenantPartitions: number, options: KafkaLogOptions) {
    this.#cluster = cluster;
    this.#options = options;
    for (const topic of TOPICS) {
      const { partitions = [], settings = {} } = found.find(({ name }) => name === options.topicPrefix + topic) ?? {};
      const partitionCount = topics[topic].partitionedBy === "tenant" ? tenantPartitions : partitions.length;
      this.#topics.set(topic, { partitionCount, retentionMs: retentionMsOf(settings) });
    }
  }

  retentionMs(topic: Topic): number {
    return this.#topics.get(topic)?.retentionMs ?? 0;
  }

  partitionCount(topic: Topic): number {
    const count = this.#topics.get(topic)?.partitionCount;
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
    return retry(
      { forMs: LEADER_RETRY_MS, signal: this.#cluster.closed, shouldRetry: (error) => !isFinalRefusal(error) },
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

  async *readPacked(at: Partition, options: ReadOptions, filter: RecordFilter): AsyncIterable<PackedBatch> {
    for await (const batch of this.read(at, options)) yield pack(batch, filter);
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
      throw new Error(`cannot join the group ${group}: ${messageOf(cause)}`, { cause });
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

/** Joins the values of the records that pass the filter into one buffer. */
function pack({ records, nextOffset }: Batch, { key, isFenced }: RecordFilter): PackedBatch {
  const kept = records.filter((record) => record.key === key && (!isFenced || landedInPlace(record)));
  const offsets = new Float64Array(kept.length);
  const ends = new Uint32Array(kept.length);
  const bytes = Buffer.allocUnsafeSlow(kept.reduce((sum, { value }) => sum + (value?.length ?? 0), 0));
  let end = 0;
  kept.forEach(({ offset, value }, index) => {
    if (value) bytes.set(value, end);
    end += value?.length ?? 0;
    offsets[index] = offset;
    ends[index] = end;
  });
  return { offsets, ends, bytes, nextOffset };
}
