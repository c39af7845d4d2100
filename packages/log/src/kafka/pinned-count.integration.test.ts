import { describeWithServers } from "@headgate/infra/testing";
import { TOPICS, tenantKey, topics } from "@headgate/schemas";
import { expect, test, vi } from "vitest";
import { scratchKafka } from "../testing/kafka.ts";
import { range, record, silent } from "../testing/records.ts";
import { partitionOf } from "./partitioner.ts";

const BY_TENANT = TOPICS.filter((topic) => topics[topic].partitionedBy === "tenant");
const counts = (log) => new Set(BY_TENANT.map((topic) => log.partitionCount(topic)));

/** A log of two partitions, and what an operator may do to it. */
async function twoPartitions() {
  const kafka = scratchKafka();
  const log = await kafka.open({ partitions: 2 });
  const admin = await kafka.admin();
  const named = (some) => some.map((topic) => kafka.topicPrefix + topic);
  return {
    kafka,
    log,
    async grow(some, count) {
      await admin.createPartitions({ topicPartitions: named(some).map((topic) => ({ topic, count })) });
      await vi.waitFor(async () => {
        for (const { partitions } of (await admin.fetchTopicMetadata({ topics: named(some) })).topics)
          expect(partitions).toHaveLength(count);
      }, 30_000);
    },
    async remove(topic) {
      await admin.deleteTopics({ topics: named([topic]) });
      await vi.waitUntil(async () => !(await admin.listTopics()).includes(named([topic])[0]), 30_000);
    },
  };
}

describeWithServers("the number of partitions that tenants are hashed by", () => {
  test("stays when the setting changes, when one topic grows and when all do, with a warning", async () => {
    const { kafka, log, grow } = await twoPartitions();
    expect(counts(await kafka.open({ partitions: 5 }))).toStrictEqual(new Set([2]));

    const logger = Object.assign(Object.create(silent), { warn: vi.fn() });
    await grow(["decisions"], 3);
    expect(counts(await kafka.open({ logger }))).toStrictEqual(new Set([2]));
    expect(logger.warn.mock.calls).toStrictEqual([
      [
        { topics: [`${kafka.topicPrefix}decisions`] },
        "partitions were added, and go unused: tenants stay on the first 2",
      ],
    ]);

    await grow([...BY_TENANT, "tool-outputs"], 4);
    const restarted = await kafka.open({ partitions: 4 });
    expect([counts(log), counts(restarted)]).toStrictEqual([new Set([2]), new Set([2])]);
    expect(restarted.partitionCount("tool-outputs")).toBe(4);
  });

  test("a topic that is made again with fewer is refused", async () => {
    const { kafka, remove } = await twoPartitions();
    await remove("queries");
    await kafka.create("queries");
    await expect(kafka.open()).rejects.toThrow(`spread over 2 partitions, but ${kafka.topicPrefix}queries has 1`);
  });

  test("a deleted topic is made again, unless it held state", async () => {
    const { kafka, remove } = await twoPartitions();
    await remove("queries");
    expect(counts(await kafka.open())).toStrictEqual(new Set([2]));
    await remove("control");
    await expect(kafka.open()).rejects.toThrow(`${kafka.topicPrefix}control held state, and has been deleted`);
  });

  test("where it was never kept, grown topics are refused until the setting leads to every tenant", async () => {
    const { kafka, log, grow, remove } = await twoPartitions();
    for (const tenant of range(8).map((n) => `tenant-${n}`)) {
      const partition = partitionOf(tenantKey(tenant), 2);
      await log.append({ topic: "control", partition }, [{ ...record("a"), key: `${tenant}/Tenant/@1` }]);
    }
    await remove("layout");
    await grow(BY_TENANT, 4);
    for (const partitions of [4, 3]) {
      await expect(kafka.open({ partitions })).rejects.toThrow(
        "the topics have 4 partitions, and had fewer when tenants",
      );
    }
    expect(counts(await kafka.open({ partitions: 2 }))).toStrictEqual(new Set([2]));
    expect(counts(await kafka.open({ partitions: 4 }))).toStrictEqual(new Set([2]));
  });
});
