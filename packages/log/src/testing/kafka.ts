/** Topics of its own for each test, on the shared Kafka. */

import { randomUUID } from "node:crypto";
import { servers } from "@headgate/infra/testing";
import { Kafka, logLevel, Partitioners } from "kafkajs";
import { onTestFinished, vi } from "vitest";
import { openKafkaLog } from "../index.ts";
import { silent } from "./records.ts";

/** A set of topics for one test, with our log and kafkajs's stock clients to reach them. */
export function scratchKafka() {
  const topicPrefix = `${randomUUID().slice(0, 8)}.`;
  const brokers = servers().kafkaBrokers;
  const stock = new Kafka({ brokers, logLevel: logLevel.NOTHING, connectionTimeout: 10_000 });
  const connected = async (client) => {
    await client.connect();
    onTestFinished(() => client.disconnect());
    return client;
  };
  return {
    topicPrefix,
    admin: () => connected(stock.admin()),
    producer: (options = {}) =>
      connected(stock.producer({ createPartitioner: Partitioners.DefaultPartitioner, ...options })),
    async open(options = {}) {
      const defaults = { brokers, clientId: "test", topicPrefix, partitions: 1, logger: silent };
      const log = await openKafkaLog({ ...defaults, ...options });
      onTestFinished(() => log.close());
      return log;
    },
    /** Makes a topic as an operator might, before the log is opened. */
    async create(topic, settings = {}, numPartitions = 1) {
      const all = { "message.timestamp.type": "LogAppendTime", "max.message.bytes": "33554432", ...settings };
      const configEntries = Object.entries(all).map(([name, value]) => ({ name, value }));
      const topics = [{ topic: topicPrefix + topic, numPartitions, replicationFactor: 1, configEntries }];
      const admin = await this.admin();
      await admin.createTopics({ topics, waitForLeaders: false });
      // The broker shows a topic a moment after the controller has made it.
      await vi.waitUntil(async () => (await admin.listTopics()).includes(topicPrefix + topic), { timeout: 30_000 });
    },
  };
}
