import { TOPICS, type Topic, topics } from "@headgate/schemas";
import type { Metadata, NewTopic } from "kafkajs/src/protocol/requests/index.js";
import { type Cluster, leaderOf } from "./cluster.ts";
import type { Address, Connection } from "./connection.ts";
import { api, checkCode, ErrorCode, isFinalRefusal, READ_UNCOMMITTED } from "./protocol.ts";
import { retrying } from "./retrying.ts";
import { objectionsTo, settingsFor } from "./topic-settings.ts";

const READY_WITHIN_MS = 30_000;
const CREATE_TIMEOUT_MS = 10_000;
const TOPIC_RESOURCE = 2;

export type Layout = {
  /** Goes before the name of each topic and group. */
  readonly topicPrefix: string;
  /** For topics that are created. Those that exist keep their count. */
  readonly partitions: number;
  /** For topics that are created. By default 3, or the number of brokers if that is less. */
  readonly replicationFactor?: number | undefined;
};

class Unfit extends Error {}

/** Creates the topics that are missing, waits until every partition is served, and gives the partition counts. */
export async function provision(cluster: Cluster, layout: Layout): Promise<ReadonlyMap<Topic, number>> {
  const names = TOPICS.map((topic) => layout.topicPrefix + topic);
  await cluster.reach(names);
  const again = (error: unknown): boolean => !(error instanceof Unfit || isFinalRefusal(error));
  return retrying({ forMs: READY_WITHIN_MS, signal: cluster.closed, again }, async () => {
    const metadata = await cluster.metadata(names);
    const counts = partitionCounts(metadata, layout);
    checkTenantCounts(counts, layout);
    const missing = TOPICS.filter((topic) => !counts.has(topic));
    if (missing.length > 0) {
      const wanted = missing.map((topic) => newTopic(topic, counts, metadata, layout));
      await connected(cluster, controllerOf(metadata), (controller) => create(controller, wanted));
      throw new Error(`Kafka does not serve ${wanted.map(({ topic }) => topic).join(", ")} yet`);
    }
    await checkServed(cluster, metadata);
    await connected(cluster, controllerOf(metadata), (controller) => checkSettings(controller, layout));
    return counts;
  });
}

function partitionCounts(metadata: Metadata, { topicPrefix }: Layout): Map<Topic, number> {
  const counts = new Map<Topic, number>();
  for (const topic of TOPICS) {
    const found = metadata.topicMetadata.find((candidate) => candidate.topic === topicPrefix + topic);
    if (found === undefined || found.topicErrorCode === ErrorCode.unknownTopicOrPartition) continue;
    checkCode(found.topicErrorCode);
    counts.set(topic, found.partitionMetadata.length);
  }
  return counts;
}

function tenantCounts(counts: ReadonlyMap<Topic, number>): [Topic, number][] {
  return [...counts].filter(([topic]) => topics[topic].partitionedBy === "tenant");
}

function checkTenantCounts(counts: ReadonlyMap<Topic, number>, { topicPrefix }: Layout): void {
  const byTenant = tenantCounts(counts);
  if (new Set(byTenant.map(([, count]) => count)).size <= 1) return;
  const found = byTenant.map(([topic, count]) => `${topicPrefix}${topic} has ${count}`).join(", ");
  throw new Unfit(`the topics partitioned by tenant need the same number of partitions, but ${found}`);
}

function newTopic(topic: Topic, counts: ReadonlyMap<Topic, number>, metadata: Metadata, layout: Layout): NewTopic {
  const spec = topics[topic];
  const tenantCount = tenantCounts(counts)[0]?.[1] ?? layout.partitions;
  const replicationFactor = layout.replicationFactor ?? Math.min(3, metadata.brokers.length);
  return {
    topic: layout.topicPrefix + topic,
    numPartitions: { tenant: tenantCount, session: layout.partitions, nothing: 1 }[spec.partitionedBy],
    replicationFactor,
    configEntries: Object.entries(settingsFor(spec, replicationFactor)).map(([name, value]) => ({ name, value })),
  };
}

async function create(controller: Connection, wanted: readonly NewTopic[]): Promise<void> {
  const request = api.createTopics({ topics: wanted, timeout: CREATE_TIMEOUT_MS });
  const { topicErrors } = await controller.send(request, 2 * CREATE_TIMEOUT_MS);
  for (const { topic, errorCode, errorMessage } of topicErrors) {
    try {
      if (errorCode !== ErrorCode.topicAlreadyExists) checkCode(errorCode);
    } catch (cause) {
      if (!isFinalRefusal(cause)) throw cause;
      throw new Unfit(`cannot create the topic ${topic}: ${errorMessage ?? cause}`, { cause });
    }
  }
}

/** Metadata names a new partition's leader a moment before that broker is ready to serve it. */
async function checkServed(cluster: Cluster, metadata: Metadata): Promise<void> {
  const checks = metadata.brokers.map(async (broker) => {
    const led = metadata.topicMetadata.map(({ topic, partitionMetadata }) => ({
      topic,
      partitions: partitionMetadata
        .map(({ partitionId }) => ({ partition: partitionId, timestamp: -1 }))
        .filter(({ partition }) => leaderOf(metadata, { topic, partition }) === broker),
    }));
    if (led.every(({ partitions }) => partitions.length === 0)) return;
    const request = api.listOffsets({ isolationLevel: READ_UNCOMMITTED, topics: led });
    await connected(cluster, broker, (leader) => leader.send(request));
  });
  await Promise.all(checks);
}

async function checkSettings(broker: Connection, { topicPrefix }: Layout): Promise<void> {
  const { resources } = await broker.send(
    api.describeConfigs({ resources: TOPICS.map((topic) => ({ type: TOPIC_RESOURCE, name: topicPrefix + topic })) }),
  );
  const objections = TOPICS.flatMap((topic) => {
    const entries = resources.find(({ resourceName }) => resourceName === topicPrefix + topic)?.configEntries ?? [];
    const settings = Object.fromEntries(entries.map(({ configName, configValue }) => [configName, configValue ?? ""]));
    return objectionsTo(topicPrefix + topic, topics[topic], settings);
  });
  if (objections.length > 0) throw new Unfit(objections.join("; "));
}

function controllerOf({ brokers, controllerId }: Metadata): Address {
  const controller = brokers.find(({ nodeId }) => nodeId === controllerId);
  if (controller === undefined) throw new Error("the Kafka cluster has no controller");
  return controller;
}

async function connected(cluster: Cluster, to: Address, use: (broker: Connection) => Promise<unknown>): Promise<void> {
  const connection = await cluster.connect(to);
  await use(connection).finally(() => connection.close());
}
