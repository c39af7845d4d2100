/**
 * Prepares the topics when a log is opened. It does not use kafkajs's admin client, because of faults 16 and 17 in the
 * README.
 */

import type { Metadata, NewTopic } from "kafkajs/src/protocol/requests/index.js";
import { type Cluster, leaderOf } from "./cluster.ts";
import type { Connection } from "./connection.ts";
import { pinCount } from "./pinned-count.ts";
import { api, checkCode, ErrorCode, isFinalRefusal, READ_UNCOMMITTED } from "./protocol.ts";
import { retry } from "./retry.ts";
import type { Address } from "./socket.ts";
import { findWrongSettings, settingsFor } from "./topic-settings.ts";
import {
  describeTopics,
  findTenantPartitions,
  lostTopics,
  RESTORE_LOG_ADVICE,
  TopicSetupError,
  type TopicsDescription,
  type WantedTopic,
} from "./topics.ts";

const READY_WITHIN_MS = 30_000;
const CREATE_TIMEOUT_MS = 10_000;

/** Where the topics are, and how to create those that are missing. */
export type TopicOptions = {
  /** The brokers to connect to first, each as host:port. */
  readonly brokers: readonly string[];
  /** The text that goes before the name of each topic and group. */
  readonly topicPrefix: string;
  /** The number of partitions of a new log. An existing log keeps its own. */
  readonly partitions: number;
  /** The replication factor of new topics. The default is 3, or the number of brokers if that is less. */
  readonly replicationFactor?: number | undefined;
};

export type ProvisionedTopics = TopicsDescription & { readonly pinnedCount: number };

/** Creates the topics that are missing, pins the tenants' partition count, and waits until every partition is served. */
export async function provision(cluster: Cluster, options: TopicOptions): Promise<ProvisionedTopics> {
  await cluster.checkReachable([`${options.topicPrefix}decisions`]);
  const shouldRetry = (error: unknown): boolean => !(error instanceof TopicSetupError || isFinalRefusal(error));
  return retry({ forMs: READY_WITHIN_MS, signal: cluster.closed, shouldRetry }, async () => {
    const description = await describeTopics(cluster, options.topicPrefix);
    const { metadata, missing } = description;
    const lost = lostTopics(description);
    if (lost.length > 0) {
      throw new TopicSetupError(
        `${lost.join(", ")} held state, and ${lost.length > 1 ? "have" : "has"} been deleted. ${RESTORE_LOG_ADVICE}`,
      );
    }
    const count = await findTenantPartitions(cluster, description, options);
    if (count === null) throw new Error("some partitions have no leader");
    if (missing.length > 0) {
      const wanted = missing.map((topic) => newTopic(topic, count, metadata, options));
      await withConnection(cluster, controllerOf(metadata), (controller) => createTopics(controller, wanted));
      throw new Error(`Kafka does not serve ${wanted.map(({ topic }) => topic).join(", ")} yet`);
    }
    await checkServed(cluster, metadata);
    checkSettings(description);
    const pinnedCount = description.pinnedCount ?? (await pinCount(cluster, options.topicPrefix, count));
    if (pinnedCount !== count) throw new Error("another process has pinned the number of partitions");
    return { ...description, pinnedCount };
  });
}

function newTopic({ name, spec }: WantedTopic, count: number, metadata: Metadata, options: TopicOptions): NewTopic {
  // Kafka lists only the brokers that are up. One that is briefly down must not cost the topics a replica for good.
  const brokers = new Set(options.brokers).size >= 3 ? 3 : metadata.brokers.length;
  const replicationFactor = options.replicationFactor ?? Math.min(3, brokers);
  return {
    topic: name,
    numPartitions: { tenant: count, session: options.partitions, nothing: 1 }[spec.partitionedBy],
    replicationFactor,
    configEntries: Object.entries(settingsFor(spec, replicationFactor)).map(([name, value]) => ({ name, value })),
  };
}

async function createTopics(controller: Connection, wanted: readonly NewTopic[]): Promise<void> {
  const request = api.createTopics({ topics: wanted, timeout: CREATE_TIMEOUT_MS });
  const { topicErrors } = await controller.send(request, 2 * CREATE_TIMEOUT_MS);
  for (const { topic, errorCode, errorMessage } of topicErrors) {
    try {
      if (errorCode !== ErrorCode.topicAlreadyExists) checkCode(errorCode);
    } catch (cause) {
      if (!isFinalRefusal(cause)) throw cause;
      const reason =
        errorCode === ErrorCode.topicAuthorizationFailed ? "Kafka's ACLs do not allow Create" : errorMessage;
      throw new TopicSetupError(`cannot create the topic ${topic}: ${reason ?? cause}`, { cause });
    }
  }
}

/**
 * Throws unless every partition's leader answers for it. Metadata names a new partition's leader a moment before that
 * broker is ready to serve it.
 */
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
    await withConnection(cluster, broker, (leader) => leader.send(request));
  });
  await Promise.all(checks);
}

function checkSettings({ found }: TopicsDescription): void {
  const wrong = found.flatMap(({ name, spec, settings }) =>
    findWrongSettings(spec, settings).map(
      ({ setting, needed }) => `${name} has ${setting}=${settings[setting]}, and needs ${needed}`,
    ),
  );
  if (wrong.length > 0) throw new TopicSetupError(wrong.join("; "));
}

function controllerOf({ brokers, controllerId }: Metadata): Address {
  const controller = brokers.find(({ nodeId }) => nodeId === controllerId);
  if (controller === undefined) throw new Error("the Kafka cluster has no controller");
  return controller;
}

async function withConnection(
  cluster: Cluster,
  to: Address,
  use: (broker: Connection) => Promise<unknown>,
): Promise<void> {
  const connection = await cluster.connect(to);
  await use(connection).finally(() => connection.close());
}
