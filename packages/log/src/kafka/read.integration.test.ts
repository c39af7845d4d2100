import { createHook } from "node:async_hooks";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describeWithServers, servers } from "@headgate/infra/testing";
import { CompressionTypes } from "kafkajs";
import { expect, onTestFinished, test } from "vitest";
import { OffsetOutOfRange } from "../index.ts";
import { eventually } from "../testing/eventually.ts";
import { scratchKafka } from "../testing/kafka.ts";
import { ApiKey, startProxy } from "../testing/proxy.ts";
import { collect, events, follow, lineage, never, range, readAll, record, texts } from "../testing/records.ts";
import { AT, CODEC_MASK } from "./batch-layout.ts";
import { Cluster } from "./cluster.ts";
import { fetchFrom } from "./fetch.ts";

/** Gives a function that fetches a topic's bytes as the broker keeps them. */
function rawFetcher(topic) {
  const cluster = new Cluster(servers().kafkaBrokers, "test");
  onTestFinished(() => cluster.close());
  const at = { topic, partition: 0 };
  const leader = cluster.leaderRoute(at);
  return () => fetchFrom(leader, at, 0);
}

async function transactor(kafka, name) {
  const retry = { initialRetryTime: 20, maxRetryTime: 200, retries: 100 };
  const producer = await kafka.producer({ transactionalId: kafka.topicPrefix + name, maxInFlightRequests: 1, retry });
  return async (value) => {
    const transaction = await producer.transaction();
    await transaction.send({ topic: `${kafka.topicPrefix}tool-events`, messages: [{ key: "key", value }] });
    return transaction;
  };
}

describeWithServers("reading from Kafka", () => {
  test("a reader gets past a batch that the log cleaner has emptied (fault 2)", async () => {
    const kafka = scratchKafka();
    const topic = `${kafka.topicPrefix}lineage`;
    await kafka.create("lineage", {
      "cleanup.policy": "compact",
      "segment.ms": "50",
      "min.cleanable.dirty.ratio": "0",
    });
    const log = await kafka.open();
    // The cleaner keeps the header of an idempotent producer's last batch.
    const producer = await kafka.producer({ idempotent: true, retry: { retries: 30 } });
    await producer.send({ topic, messages: range(2).map(() => ({ key: "a", value: "old" })) });
    // Too large to share a fetch with that batch.
    await log.append(lineage, [{ key: "a", value: randomBytes(2 * 1024 * 1024) }]);

    const fetchRaw = rawFetcher(topic);
    await eventually(async () => {
      await sleep(100);
      await log.append(lineage, [record("closes a segment", "b")]);
      const { bytes } = await fetchRaw();
      return [bytes.readBigInt64BE(AT.baseOffset), bytes.readInt32BE(AT.recordCount)];
    }).toStrictEqual([0n, 0]);

    const emptied = await collect(log.read(lineage, { from: 0, until: 2, signal: never }));
    expect(emptied).toStrictEqual([{ records: [], nextOffset: 2 }]);
    expect((await readAll(log, lineage, 0)).filter(({ key }) => key === "a").map(({ offset }) => offset)).toEqual([2]);
  });

  test("records of overlapping aborted transactions stay hidden (fault 3)", async () => {
    const kafka = scratchKafka();
    const log = await kafka.open();
    const [beginOuter, beginInner] = [await transactor(kafka, "outer"), await transactor(kafka, "inner")];
    const outer = await beginOuter("aborted last");
    await log.append(events, [record("plain")]);
    await (await beginInner("aborted first")).abort();
    await eventually(() => log.bounds(events)).toStrictEqual({ start: 0, end: 4 });
    await outer.abort();
    await (await beginOuter("committed")).commit();
    await eventually(() => log.bounds(events)).toStrictEqual({ start: 0, end: 7 });

    expect(texts(await readAll(log, events))).toStrictEqual(["plain", "committed"]);
    expect(texts(await readAll(log, events, 2))).toStrictEqual(["committed"]);
    const { aborted } = await rawFetcher(`${kafka.topicPrefix}tool-events`)();
    expect(aborted.map(({ firstOffset }) => firstOffset)).toStrictEqual([2, 0]);
  });

  test("a reader reaches an end that is a control record (fault 7)", async () => {
    const kafka = scratchKafka();
    const log = await kafka.open();
    await (await (await transactor(kafka, "only"))("committed")).commit();
    await eventually(() => log.bounds(events)).toStrictEqual({ start: 0, end: 2 });
    expect(texts(await readAll(log, events))).toStrictEqual(["committed"]);
    const marker = await collect(log.read(events, { from: 1, until: 2, signal: never }));
    expect(marker).toStrictEqual([{ records: [], nextOffset: 2 }]);
  });

  test("an idle log sets off next to no timers (fault 5)", async () => {
    const log = await scratchKafka().open();
    const timers = new Set();
    let firings = 0;
    const hook = createHook({
      init: (id, type) => void (type === "Timeout" && timers.add(id)),
      before: (id) => void (timers.has(id) && firings++),
    }).enable();
    onTestFinished(() => void hook.disable());
    const follower = follow(log, events);
    await log.append(events, [record("a")]);
    await log.bounds(events);

    firings = 0;
    await sleep(1000);
    // The sleep is one, and the test runner has a few. Unpatched, each connection has about a thousand.
    expect(firings).toBeLessThan(10);
    await follower.stop();
  });

  test("a reader joins no group, and misses nothing appended before its first fetch (fault 12)", async () => {
    const proxy = await startProxy();
    const log = await scratchKafka().open({ brokers: proxy.brokers });
    await log.append(events, [record("before")]);
    const { end } = await log.bounds(events);
    await log.append(events, [record("between")]);
    expect(texts(await readAll(log, events, end))).toStrictEqual(["between"]);
    expect(proxy.count(ApiKey.findCoordinator)).toBe(0);
  });

  test("each long poll has a connection to itself, and goes on while the caller works (fault 13)", async () => {
    const proxy = await startProxy();
    const log = await scratchKafka().open({ brokers: proxy.brokers });
    // Opening a log reads its partition count.
    for (const keys of proxy.connections) keys.length = 0;
    const follower = follow(log, events);
    const busy = log.read(events, { from: 0, signal: never })[Symbol.asyncIterator]();
    await log.append(events, [record("a")]);
    await busy.next();
    for (const text of ["b", "c"]) await log.append(events, [record(text)]);
    await eventually(() => follower.records.length).toBe(3);

    // A fetch ends with its offset, the log's start, a size, no forgotten topics and no rack.
    let fetchesFromEnd = 0;
    proxy.onRequest = (key, frame) =>
      void (key === ApiKey.fetch && frame.readBigInt64BE(frame.length - 26) === 4n && fetchesFromEnd++);
    await log.append(events, [record("d")]);
    await eventually(() => fetchesFromEnd).toBe(2);
    expect(texts((await busy.next()).value.records)).toStrictEqual(["b", "c", "d"]);

    await log.bounds(events);
    const polling = proxy.connections.filter((keys) => keys.includes(ApiKey.fetch)).map((keys) => [...new Set(keys)]);
    expect(polling).toStrictEqual([[ApiKey.fetch], [ApiKey.fetch]]);
    await Promise.all([follower.stop(), busy.return()]);
  });

  test.each([
    ["gzip", 1],
    ["snappy", 2],
    ["lz4", 3],
    ["zstd", 4],
  ])("a topic that the broker compresses with %s is read (fault 14)", async (codec, number) => {
    const kafka = scratchKafka();
    await kafka.create("tool-events", { "compression.type": codec });
    const log = await kafka.open();
    const sent = [
      record("short"),
      record("abc".repeat(100_000)),
      { key: "noise", value: randomBytes(200_000) },
      record(range(40_000).join()),
    ];
    await log.append(events, sent);
    const stored = await readAll(log, events);
    expect(stored.map(({ value }, index) => value.equals(sent[index].value))).toStrictEqual(sent.map(() => true));
    const { bytes } = await rawFetcher(`${kafka.topicPrefix}tool-events`)();
    expect(bytes.readInt16BE(AT.attributes) & CODEC_MASK).toBe(number);
  });

  test("another producer's records are read: compressed, without a key, on its own clock (fault 14)", async () => {
    const kafka = scratchKafka();
    await kafka.create("dead-letters", { "message.timestamp.type": "CreateTime" });
    const log = await kafka.open();
    const timestamps = [Date.now() - 5000, Date.now()];
    await (await kafka.producer()).send({
      topic: `${kafka.topicPrefix}dead-letters`,
      compression: CompressionTypes.GZIP,
      messages: timestamps.map((timestamp) => ({ value: "v", timestamp: String(timestamp) })),
    });
    expect(await readAll(log, { topic: "dead-letters", partition: 0 })).toStrictEqual(
      timestamps.map((appendedAtMs, offset) => ({
        offset,
        appendedAtMs,
        key: "",
        value: Buffer.from("v"),
        headers: {},
      })),
    );
  });

  test("a damaged batch is fetched again, and is an error if it stays damaged (fault 14)", async () => {
    const proxy = await startProxy();
    const log = await scratchKafka().open({ brokers: proxy.brokers });
    for (const text of ["first", "block"]) await log.append(events, [record(text)]);
    let damageLeft = 2;
    proxy.onResponse = (_, frame) =>
      frame.includes("block") && damageLeft-- > 0 && frame.write("allow", frame.indexOf("block"));
    expect(texts(await readAll(log, events))).toStrictEqual(["first", "block"]);

    damageLeft = Infinity;
    const reader = log.read(events, { from: 0, signal: never })[Symbol.asyncIterator]();
    expect(texts((await reader.next()).value.records)).toStrictEqual(["first"]);
    await expect(reader.next()).rejects.toThrow("cannot read tool-events[0] at offset 1: the batch fails its CRC");
  });

  test("an offset that retention has passed is out of range", async () => {
    const kafka = scratchKafka();
    const log = await kafka.open();
    await log.append(events, [record("a"), record("b"), record("c")]);
    const partitions = [{ partition: 0, offset: "2" }];
    const topic = `${kafka.topicPrefix}tool-events`;
    const admin = await kafka.admin();
    // kafkajs deletes only from topics that it has already looked up.
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions });
    const error = await readAll(log, events, 1).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(OffsetOutOfRange);
    expect(error.bounds).toStrictEqual({ start: 2, end: 3 });
  });
});
