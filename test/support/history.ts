/** Reads a deployment's topics from a test. */

import { hash } from "node:crypto";
import { tenantPartition } from "@headgate/event-store";
import { openKafkaLog, settingsFor } from "@headgate/log";
import { scratchKafka, silent } from "@headgate/log/testing";
import { openCodecs, topics, Undecodable } from "@headgate/schemas";
import { expect } from "vitest";
import type { Environment } from "./process.ts";

const TOPIC_RESOURCE = 2;

/** Reads a deployment's topics as an outside consumer would, by the documented rule and not by the product's reader. */
export async function openHistory(env: Environment) {
  const topicPrefix = env.HEADGATE_TOPIC_PREFIX;
  const log = await openKafkaLog({
    brokers: env.HEADGATE_KAFKA_BROKERS.split(","),
    clientId: "test",
    topicPrefix,
    partitions: Number(env.HEADGATE_PARTITIONS),
    logger: silent,
  });
  const codecs = await openCodecs(undefined, topicPrefix);

  async function read(topic, partition: number) {
    const { start: from, end: until } = await log.bounds({ topic, partition });
    const all = [];
    for await (const batch of log.read({ topic, partition }, { from, until, signal: new AbortController().signal })) {
      for (const [record, value] of await codecs[topic].decodeAll(batch.records)) all.push({ record, value });
    }
    return all.filter(({ value }) => !(value instanceof Undecodable));
  }

  const isCounted = ({ record }) => record.headers.offset === String(record.offset);
  const decisionRecords = async (tenant: string) =>
    (await read("decisions", tenantPartition(log, tenant))).filter(({ value }) => value.tenant === tenant);

  return {
    log,
    codecs,
    read,
    /** What retention does in time. */
    async deleteBefore(topic: string, partition: number, offset: number) {
      const admin = await scratchKafka().admin();
      await admin.fetchTopicOffsets(topicPrefix + topic);
      await admin.deleteTopicRecords({ topic: topicPrefix + topic, partitions: [{ partition, offset: `${offset}` }] });
    },
    async setRetention(topic: string, keptMs: number) {
      const admin = await scratchKafka().admin();
      const configEntries = Object.entries(settingsFor({ ...topics[topic], kept: { forMs: keptMs } }, 1)).map(
        ([name, value]) => ({ name, value }),
      );
      const resources = [{ type: TOPIC_RESOURCE, name: topicPrefix + topic, configEntries }];
      await admin.alterConfigs({ validateOnly: false, resources });
    },
    events: async (tenant: string) =>
      (await read("tool-events", tenantPartition(log, tenant))).filter(({ value }) => value.metadata.tenant === tenant),
    strays: async (tenant: string) => (await decisionRecords(tenant)).filter((each) => !isCounted(each)),

    /** The decisions that count. They must form one chain, with no gap, fork or repeat. */
    async decisions(tenant: string) {
      const counted = (await decisionRecords(tenant)).filter(isCounted);
      const links = counted.map(({ value }) => [value.sequence, value.previousHash.toString("hex")]);
      const hashes = ["0".repeat(64), ...counted.map(({ record }) => hash("sha256", record.value))];
      expect(links).toStrictEqual(counted.map((_, index) => [index + 1, hashes[index]]));
      return counted.map(({ value }) => value);
    },

    /** `[tool_call_id, action]` for each call that was judged. */
    async verdicts(tenant: string) {
      const outcomes = (await this.decisions(tenant)).map(({ outcome }) => outcome);
      return outcomes.filter(({ kind }) => kind === "CallJudged").map((o) => [o.use.toolCallId, o.verdict.action]);
    },
  };
}
