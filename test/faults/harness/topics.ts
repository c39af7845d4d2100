/** The deployment's topics, as an operator sees and changes them. */
import { openKafkaLog, type Partition } from "@headgate/log";
import kafkajs, { type Admin, Kafka, logLevel } from "kafkajs";
import { pino } from "pino";
import type { Stored } from "../checker/files.ts";
import { type Deployment, PARTITIONS } from "./deployment.ts";
import { until } from "./waiting.ts";

export type Topics = Awaited<ReturnType<typeof openTopics>>;

export async function openTopics({ kafka, env }: Deployment) {
  const topicPrefix = env.HEADGATE_TOPIC_PREFIX;
  const options = { topicPrefix, clientId: "faults", partitions: PARTITIONS.length, logger: pino({ enabled: false }) };
  const log = await openKafkaLog({ ...options, brokers: kafka.brokers });

  /** A new client each time, which knows of no broker that has since gone. */
  function asAdmin<Value>(what: string, use: (admin: Admin) => Promise<Value>, brokers = kafka.brokers) {
    return until(what, async () => {
      const settings = { logLevel: logLevel.NOTHING, retry: { retries: 0 }, requestTimeout: 5000 };
      const admin = new Kafka({ brokers: [...brokers], ...settings }).admin();
      try {
        await admin.connect();
        return await use(admin);
      } finally {
        await admin.disconnect();
      }
    });
  }

  const bounds = (at: Partition) => until(`the bounds of ${at.topic} are known`, () => log.bounds(at));

  async function* records(at: Partition, from?: number): AsyncIterable<Stored> {
    const { start, end } = await bounds(at);
    for await (const batch of log.read(at, { from: from ?? start, until: end, signal: new AbortController().signal })) {
      for (const { offset, headers, value } of batch.records) yield { ...at, offset, headers, value };
    }
  }

  return {
    close: () => log.close(),
    bounds,
    records,
    /** The leader and the replicas in sync, by the given brokers' word. Kafka's own topics take no prefix. */
    placement(topic: string, partition: number, brokers?: readonly string[]) {
      const topics = [topic.startsWith("__") ? topic : topicPrefix + topic];
      const describe = async (admin: Admin) =>
        (await admin.fetchTopicMetadata({ topics })).topics[0].partitions.find(
          (each) => each.partitionId === partition,
        );
      return asAdmin(`${topic} is described`, describe, brokers);
    },
    inSync: () =>
      asAdmin("every replica is in sync", async (admin) => {
        const names = (await admin.listTopics()).filter(
          (name) => name.startsWith(topicPrefix) || name.startsWith("__"),
        );
        const { topics } = await admin.fetchTopicMetadata({ topics: names });
        return topics.flatMap(({ partitions }) => partitions).every(({ isr }) => isr.length === kafka.nodes.length);
      }),
    /** Gives the settings as they were. */
    configure: (topic: string, settings: Record<string, string>) =>
      asAdmin(`${topic} is configured`, async (admin) => {
        const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name: topicPrefix + topic };
        const { resources } = await admin.describeConfigs({ resources: [resource], includeSynonyms: false });
        const own = resources[0].configEntries.filter(({ isDefault }) => !isDefault);
        const before = Object.fromEntries(own.map(({ configName, configValue }) => [configName, configValue]));
        const configEntries = Object.entries({ ...before, ...settings }).map(([name, value]) => ({ name, value }));
        await admin.alterConfigs({ validateOnly: false, resources: [{ ...resource, configEntries }] });
        return before;
      }),
    deleteAll: () =>
      asAdmin("the topics are deleted", async (admin) => {
        const topics = (await admin.listTopics()).filter((name) => name.startsWith(topicPrefix));
        if (topics.length > 0) await admin.deleteTopics({ topics });
        return true;
      }),
    /** What retention does in time. */
    deleteBefore: ({ topic, partition }: Partition, offset: number) =>
      asAdmin(`the start of ${topic} is deleted`, async (admin) => {
        await admin.fetchTopicOffsets(topicPrefix + topic);
        await admin.deleteTopicRecords({
          topic: topicPrefix + topic,
          partitions: [{ partition, offset: `${offset}` }],
        });
        return true;
      }),
  };
}
