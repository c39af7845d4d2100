import { rmSync } from "node:fs";
import { startKafkaCluster, startRedis } from "@headgate/infra";
import { describeWithServers } from "@headgate/infra/testing";
import { Redis } from "ioredis";
import { ConfigResourceTypes, Kafka, logLevel } from "kafkajs";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { newSession } from "../support/client.ts";
import { freshEnvironment, startServer } from "../support/server.ts";
import { policy, publish, readContract } from "../support/story.ts";
import { doctor, lines } from "./doctoring.ts";

describeWithServers("on three brokers, the doctor", () => {
  const the = { env: {}, kafka: null, redisServer: null, redis: null, admin: null, server: null };
  const named = (topic: string) => the.env.HEADGATE_TOPIC_PREFIX + topic;
  /** A change reaches each broker in its own time. */
  const finds = (code: number, troubles, changes = {}) =>
    vi.waitFor(async () => {
      const result = await doctor({ ...the.env, ...changes });
      expect(result).toMatchObject({ code, troubles });
      return result;
    }, 90_000);

  async function set(topic: string, changes: object) {
    const resource = { type: ConfigResourceTypes.TOPIC, name: topic };
    const [{ configEntries }] = (await the.admin.describeConfigs({ resources: [resource] })).resources;
    const own = configEntries
      .filter(({ configSource }) => configSource === 1)
      .map((e) => [e.configName, e.configValue]);
    const all = Object.entries({ ...Object.fromEntries(own), ...changes }).map(([name, value]) => ({ name, value }));
    await the.admin.alterConfigs({ resources: [{ ...resource, configEntries: all }] });
  }

  /** Another log on the same brokers needs a data folder of its own. */
  const otherLog = (prefix: string) => ({
    HEADGATE_TOPIC_PREFIX: prefix,
    HEADGATE_DATA_DIR: `${the.env.HEADGATE_DATA_DIR}/${prefix}data`,
  });

  beforeAll(async () => {
    const env = freshEnvironment("kafka");
    const options = { dataDir: env.HEADGATE_DATA_DIR, say() {} };
    the.kafka = await startKafkaCluster(options);
    the.redisServer = await startRedis(options);
    the.redis = new Redis(the.redisServer.url);
    the.env = { ...env, HEADGATE_KAFKA_BROKERS: the.kafka.brokers.join(), HEADGATE_REDIS_URL: the.redisServer.url };
    the.admin = new Kafka({
      brokers: the.kafka.brokers,
      logLevel: logLevel.NOTHING,
      connectionTimeout: 10_000,
    }).admin();
    await the.admin.connect();
  }, 300_000);

  afterAll(async () => {
    the.redis?.disconnect();
    await Promise.all([the.admin?.disconnect(), the.server?.process.stop()]);
    await Promise.all([the.kafka?.stop(), the.redisServer?.stop()]);
    rmSync(the.env.HEADGATE_DATA_DIR, { recursive: true });
  });

  test("creates nothing, and has nothing to say of what a first start creates", async () => {
    await finds(
      2,
      lines("^fail keyring", "^warn topics: missing: tool-events, tool-outputs and", "^skip sealing-keys"),
    );
    expect([await the.admin.listTopics(), await the.redis.dbsize()]).toStrictEqual([[], 0]);
    the.server = await startServer("kafka", the.env);
    await the.server.process.stop();
    await finds(0, []);
  }, 300_000);

  test("finds each setting that is broken, and its commands mend them", async () => {
    await set(named("decisions"), { "message.timestamp.type": "CreateTime", "retention.ms": "86400000" });
    await set(named("tool-events"), { "retention.bytes": "1000000000", "min.insync.replicas": "1" });
    await set(named("lineage"), { "min.compaction.lag.ms": "0", "min.insync.replicas": "3" });
    for (const topic of ["control", "approvals"]) await set(named(topic), { "unclean.leader.election.enable": "true" });
    await the.redis.config("SET", "maxmemory-policy", "allkeys-lru");
    const { mends } = await finds(
      2,
      lines(
        "^fail topics: decisions has message.timestamp.type=CreateTime",
        "^warn retention: tool-events has retention.bytes=1000000000",
        "^warn retention: decisions has retention.ms=86400000",
        "^fail retention: lineage has min.compaction.lag.ms=0",
        "^fail replication: control, approvals: unclean",
        "^fail replication: tool-events: min.insync.replicas=1",
        "^warn replication: lineage: min.insync.replicas leaves no broker to spare",
        "^fail eviction: maxmemory-policy is allkeys-lru",
      ),
    );

    // Kafka's scripts are not among its jars, so their arguments are given to the admin API.
    await the.redis.config(.../CONFIG (\S+) (\S+) (\w+)/.exec(mends.pop()).slice(1));
    for (const mend of mends) {
      const [, topics, name, value] = /(?:for topic in|--topic) (.+?)(?:; do.*)? --add-config (.+)=([^;]+)/.exec(mend);
      for (const topic of topics.split(" ")) await set(topic, { [name]: value });
    }
    await finds(0, []);
  }, 300_000);

  test("finds a Redis that is a full replica, and servers that do not answer", async () => {
    onTestFinished(() => Promise.all([the.redis.replicaof("NO", "ONE"), the.redis.config("SET", "maxmemory", 0)]));
    await the.redis.config("SET", "maxmemory", 1000);
    await the.redis.replicaof("127.0.0.1", new URL(the.redisServer.url).port);
    await finds(2, lines("^fail redis: this is a replica", "^fail redis: it uses \\d+% of maxmemory"));

    const gone = await startRedis({ dataDir: `${the.env.HEADGATE_DATA_DIR}/gone`, say() {} });
    await gone.stop();
    const nowhere = { HEADGATE_REDIS_URL: gone.url, HEADGATE_KAFKA_BROKERS: new URL(gone.url).host };
    await finds(2, lines("^fail kafka: .*ECONNREFUSED", "^fail redis: .*ECONNREFUSED"), nowhere);
  });

  test("warns of added partitions, which cost no tenant its memory, even with Redis flushed", async () => {
    await the.server.restart();
    const session = newSession();
    const keys = [];
    // Some of these hash to another partition of three than of two.
    for (let count = 0; count < 12; count++) {
      const { runtime } = await the.server.admin.newTenant(policy);
      await runtime.check(session, readContract);
      keys.push(runtime.key);
    }
    const topics = (await the.admin.listTopics()).filter((topic) => topic.startsWith(named("")));
    await the.admin.createPartitions({ topicPartitions: topics.map((topic) => ({ topic, count: 3 })) });
    const changes = { HEADGATE_PARTITIONS: "3" };
    const unused = "^warn partitions: .* beyond the first 2 go unused";
    await finds(0, lines(unused, "^warn partitions: HEADGATE_PARTITIONS is 3, and this log keeps its 2"), changes);
    expect((await doctor(the.env, "--strict")).code).toBe(2);

    await the.redis.flushall();
    await the.server.restart("SIGTERM", changes);
    for (const key of keys) expect(await the.server.admin.as(key).action(session, publish)).toBe("block");
    expect((await the.server.process.stop()).stderr).toContain("HEADGATE_PARTITIONS counts only for a new log");
  }, 300_000);

  test("fails a log that has lost a topic of state", async () => {
    const lost = otherLog("lost.");
    await (await startServer("kafka", { ...the.env, ...lost })).process.stop();
    await the.admin.deleteTopics({ topics: ["lost.lineage"] });
    await finds(2, lines("^fail topics: deleted, .*: lineage$", "^skip sealing-keys"), lost);
  }, 300_000);

  test("finds too few replicas, a broker that is down, and a topic that then takes no append", async () => {
    const single = { ...otherLog("single."), HEADGATE_KAFKA_REPLICATION_FACTOR: "1" };
    await (await startServer("kafka", { ...the.env, ...single })).process.stop();
    await finds(0, lines("^warn replication: .* with under 3 replicas"), single);

    await set(named("asim"), { "min.insync.replicas": "3" });
    const onLast = [{ partition: 0, replicas: [3] }];
    await the.admin.alterPartitionReassignments({ topics: [{ topic: "single.layout", partitionAssignment: onLast }] });
    await vi.waitFor(async () => {
      const { topics } = await the.admin.fetchTopicMetadata({ topics: ["single.layout"] });
      expect(topics[0].partitions[0].replicas).toStrictEqual([3]);
    }, 60_000);
    await the.kafka.nodes[2].stop();
    const leaderless = ["^skip partitions", "^warn replication", "^fail replication: .* too few", "^skip sealing-keys"];
    await finds(2, lines(...leaderless), single);
    await finds(
      2,
      lines(
        "^warn partitions",
        "^warn replication: asim: min.insync.replicas leaves",
        "^fail replication: asim: too few replicas are in sync",
        "^warn replication: .* a replica is out of sync",
      ),
    );

    // A first start during that outage still asks for three replicas.
    const late = otherLog("late.");
    await (await startServer("kafka", { ...the.env, ...late })).process.stop();
    await finds(0, lines("^warn replication: .* a replica is out of sync"), late);
  }, 300_000);
});
