import type { Metadata, NewTopic } from "kafkajs/src/protocol/requests/index.js";
import { type Cluster, leaderOf } from "./cluster.ts";
import type { Connection } from "./connection.ts";
import { TOPIC_AUTHORIZATION_FAILED } from "./permissions.ts";
import { pinCount } from "./pinned-count.ts";
import { api, checkCode, ErrorCode, isFinalRefusal, READ_UNCOMMITTED } from "./protocol.ts";
import { retrying } from "./retrying.ts";
import type { Address } from "./socket.ts";
import {
  canTellCount,
  lostTopics,
  RESTORE_LOG,
  type Survey,
  survey,
  tenantCount,
  Unfit,
  type WantedTopic,
} from "./survey.ts";
import { objectionsTo, settingsFor } from "./topic-settings.ts";

const READY_WITHIN_MS = 30_000;
const CREATE_TIMEOUT_MS = 10_000;

export type Layout = {
  /** Each as host:port. */
  readonly brokers: readonly string[];
  /** Goes before the name of each topic and group. */
  readonly topicPrefix: string;
  /** For a new log. One that exists keeps its count. */
  readonly partitions: number;
  /** For topics that are created. By default 3, or the number of brokers if that is less. */
  readonly replicationFactor?: number | undefined;
};

export type Provided = Survey & { readonly pinnedCount: number };

/** Creates the topics that are missing, pins the tenants' partition count, and waits until every partition is served. */
export async function provision(cluster: Cluster, layout: Layout): Promise<Provided> {
  await cluster.reach([`${layout.topicPrefix}decisions`]);
  const again = (error: unknown): boolean => !(error instanceof Unfit || isFinalRefusal(error));
  return retrying({ forMs: READY_WITHIN_MS, signal: cluster.closed, again }, async () => {
    const surveyed = await survey(cluster, layout.topicPrefix);
    const { metadata, missing } = surveyed;
    if (!canTellCount(surveyed)) throw new Error("some partitions have no leader");
    const lost = lostTopics(surveyed);
    if (lost.length > 0) {
      throw new Unfit(
        `${lost.join(", ")} held state, and ${lost.length > 1 ? "have" : "has"} been deleted. ${RESTORE_LOG}`,
      );
    }
    const count = await tenantCount(cluster, surveyed, layout);
    if (missing.length > 0) {
      const wanted = missing.map((topic) => newTopic(topic, count, metadata, layout));
      await connected(cluster, controllerOf(metadata), (controller) => create(controller, wanted));
      throw new Error(`Kafka does not serve ${wanted.map(({ topic }) => topic).join(", ")} yet`);
    }
    await checkServed(cluster, metadata);
    checkSettings(surveyed);
    const pinnedCount = surveyed.pinnedCount ?? (await pinCount(cluster, layout.topicPrefix, count));
    if (pinnedCount !== count) throw new Error("another process has pinned the number of partitions");
    return { ...surveyed, pinnedCount };
  });
}

function newTopic({ name, spec }: WantedTopic, tenant: number, metadata: Metadata, layout: Layout): NewTopic {
  // Kafka lists only the brokers that are up, and one that is down just now must not cost the topics a replica for good.
  const brokers = new Set(layout.brokers).size >= 3 ? 3 : metadata.brokers.length;
  const replicationFactor = layout.replicationFactor ?? Math.min(3, brokers);
  return {
    topic: name,
    numPartitions: { tenant, session: layout.partitions, nothing: 1 }[spec.partitionedBy],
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
      const reason = errorCode === TOPIC_AUTHORIZATION_FAILED ? "Kafka's ACLs do not allow Create" : errorMessage;
      throw new Unfit(`cannot create the topic ${topic}: ${reason ?? cause}`, { cause });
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

function checkSettings({ found }: Survey): void {
  const objections = found.flatMap(({ name, spec, settings }) =>
    objectionsTo(spec, settings).map(
      ({ setting, needed }) => `${name} has ${setting}=${settings[setting]}, and needs ${needed}`,
    ),
  );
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
