import { describeWithServers, servers } from "@headgate/infra/testing";
import { TOPICS, topics } from "@headgate/schemas";
import { ConfigResourceTypes } from "kafkajs";
import { expect, test } from "vitest";
import { scratchKafka } from "../testing/kafka.ts";
import { startProxy } from "../testing/proxy.ts";
import { range, record } from "../testing/records.ts";

const counts = (log) => ["tool-events", "decisions", "tool-outputs", "dead-letters"].map((t) => log.partitionCount(t));

describeWithServers("opening a Kafka log", () => {
  test("logs that race to create the topics agree on them, and can append at once", async () => {
    const kafka = scratchKafka();
    const logs = await Promise.all(range(4).map(() => kafka.open({ partitions: 3 })));
    expect(logs.map(counts)).toStrictEqual(logs.map(() => [3, 3, 3, 1]));
    const offsets = await Promise.all(logs.map((log) => log.append({ topic: "control", partition: 2 }, [record("a")])));
    expect(offsets.sort()).toStrictEqual(range(4));
  });

  test("topics are kept as the topic list says, on the log's clock", async () => {
    const kafka = scratchKafka();
    await kafka.open();
    const { resources } = await (await kafka.admin()).describeConfigs({
      resources: TOPICS.map((topic) => ({ type: ConfigResourceTypes.TOPIC, name: kafka.topicPrefix + topic })),
    });
    for (const topic of TOPICS) {
      const { configEntries } = resources.find(({ resourceName }) => resourceName === kafka.topicPrefix + topic);
      const { kept } = topics[topic];
      expect(Object.fromEntries(configEntries.map((entry) => [entry.configName, entry.configValue]))).toMatchObject({
        "message.timestamp.type": "LogAppendTime",
        "cleanup.policy": kept === "compacted" ? "compact" : "delete",
        ...(kept === "compacted" ? { "min.compaction.lag.ms": "3600000" } : { "retention.ms": String(kept.forMs) }),
      });
    }
  });

  test("a topic that exists keeps its count, and new tenant topics follow it", async () => {
    const kafka = scratchKafka();
    await kafka.create("decisions", {}, 2);
    expect(counts(await kafka.open({ partitions: 3 }))).toStrictEqual([2, 2, 3, 1]);
  });

  test("tenant topics whose counts differ are refused", async () => {
    const kafka = scratchKafka();
    await kafka.create("tool-events", {}, 2);
    await kafka.create("decisions", {}, 3);
    const { topicPrefix: prefix } = kafka;
    await expect(kafka.open()).rejects.toThrow(
      `need the same number of partitions, but ${prefix}tool-events has 2, ${prefix}decisions has 3`,
    );
  });

  test.each([
    ["message.timestamp.type", "CreateTime", "LogAppendTime"],
    ["cleanup.policy", "compact", "delete"],
    ["max.message.bytes", "1048588", "more than 16777216"],
  ])("a topic with %s=%s is refused", async (setting, value, needed) => {
    const kafka = scratchKafka();
    await kafka.create("decisions", { [setting]: value });
    await expect(kafka.open()).rejects.toThrow(
      `cannot open the log: ${kafka.topicPrefix}decisions has ${setting}=${value}, and needs ${needed}`,
    );
  });

  test("more replicas than brokers, and a prefix that Kafka does not allow, are refused", async () => {
    await expect(scratchKafka().open({ replicationFactor: 50 })).rejects.toThrow(
      /cannot create the topic .*factor of 50/,
    );
    await expect(scratchKafka().open({ topicPrefix: "no spaces " })).rejects.toThrow(/topic/);
  });

  test("the broker's reason for refusing a topic is shown, which kafkajs's admin client drops (fault 17)", async () => {
    const kafka = scratchKafka();
    const topics = [{ topic: `${kafka.topicPrefix}decisions`, replicationFactor: 50 }];
    const { errors } = await (await kafka.admin()).createTopics({ topics }).catch((error) => error);
    expect(errors.map(({ message }) => message)).toStrictEqual(["Replication-factor is invalid"]);
    await expect(kafka.open({ replicationFactor: 50 })).rejects.toThrow(/factor of 50 cannot be reached because only/);
  });

  test("a broker that is down is named, or passed over if there is another", async () => {
    const proxy = await startProxy();
    proxy.goDown();
    const kafka = scratchKafka();
    await expect(kafka.open({ brokers: proxy.brokers })).rejects.toThrow(
      `cannot open the log: Kafka broker ${proxy.brokers[0]}: `,
    );
    expect(counts(await kafka.open({ brokers: [...proxy.brokers, ...servers().kafkaBrokers] }))).toEqual([1, 1, 1, 1]);
  });
});
