import { setTimeout as sleep } from "node:timers/promises";
import { describeWithServers, servers } from "@headgate/infra/testing";
import { expect, test } from "vitest";
import { startChild } from "../testing/child.ts";
import { eventually } from "../testing/eventually.ts";
import { scratchKafka } from "../testing/kafka.ts";
import { ApiKey, onFirst, startProxy } from "../testing/proxy.ts";
import { joinIdle, range } from "../testing/records.ts";

const sessionTimeoutMs = 2000;

/** In a Heartbeat response. */
const ERROR_CODE_AT = 12;
const UNKNOWN_SERVER_ERROR = -1;

describeWithServers("a member of a Kafka group", () => {
  test("three members share one topic's partitions, and only those that must move do (faults 4, 11)", async () => {
    const log = await scratchKafka().open({ partitions: 6 });
    const members = [];
    for (const share of [6, 3, 2]) {
      members.push(await joinIdle(log));
      await eventually(() => members.map((member) => member.owned().length)).toStrictEqual(members.map(() => share));
    }
    expect(members.flatMap((member) => member.owned()).sort()).toStrictEqual(range(6));
    expect(members.map((member) => member.claims.length)).toStrictEqual([6, 3, 2]);
  });

  test("while its coordinator is out of reach it has started, and has not joined", async () => {
    const proxy = await startProxy();
    const log = await scratchKafka().open({ brokers: proxy.brokers });
    proxy.onRequest = (apiKey) => (apiKey === ApiKey.findCoordinator ? "cut" : undefined);
    await joinIdle(log);
    expect(log.hasJoined()).toBe(false);
    proxy.onRequest = () => {};
    await eventually(() => log.hasJoined()).toBe(true);
  });

  test("it keeps its claim through work that outlasts the session (fault 11)", async () => {
    const log = await scratchKafka().open({ sessionTimeoutMs });
    const busy = await joinIdle(log);
    await eventually(busy.owned).toStrictEqual([0]);
    const idle = await joinIdle(log);
    await sleep(1.5 * sessionTimeoutMs);
    expect([busy.owned(), busy.claims.length, idle.claims.length]).toStrictEqual([[0], 1, 0]);
  });

  test("progress is stored on a timer, and only when it is new (fault 10)", async () => {
    const proxy = await startProxy();
    const kafka = scratchKafka();
    const member = await joinIdle(await kafka.open({ brokers: proxy.brokers }));
    await eventually(member.owned).toStrictEqual([0]);
    for (const offset of range(101)) member.claim(0).commit(offset);

    const admin = await kafka.admin();
    const stored = () => admin.fetchOffsets({ groupId: `${kafka.topicPrefix}group` });
    await eventually(stored).toMatchObject([{ partitions: [{ partition: 0, offset: "100" }] }]);
    await member.leave();
    expect(proxy.count(ApiKey.offsetCommit)).toBe(1);
  });

  test("a partition's next holder starts from the progress noted before the rebalance", async () => {
    const log = await scratchKafka().open({ partitions: 2 });
    const first = await joinIdle(log);
    await eventually(first.owned).toStrictEqual([0, 1]);
    first.claim(1).commit(5);
    const second = await joinIdle(log);
    await eventually(() => second.claim(1)?.committed()).toBe(5);
  });

  test("it outlives a coordinator's fatal error and a short outage, with its claim (fault 6)", async () => {
    const proxy = await startProxy();
    const member = await joinIdle(await scratchKafka().open({ brokers: proxy.brokers }));
    const twoMoreHeartbeats = () => {
      const before = proxy.count(ApiKey.heartbeat);
      return eventually(() => proxy.count(ApiKey.heartbeat)).toBeGreaterThan(before + 1);
    };
    await eventually(member.owned).toStrictEqual([0]);
    proxy.onResponse = onFirst(ApiKey.heartbeat, (frame) => frame.writeInt16BE(UNKNOWN_SERVER_ERROR, ERROR_CODE_AT));
    await twoMoreHeartbeats();

    proxy.goDown();
    const connections = proxy.connections.length;
    await eventually(() => proxy.connections.length).toBeGreaterThan(connections + 2);
    proxy.down = false;
    await twoMoreHeartbeats();
    expect([member.owned(), member.claims.length]).toStrictEqual([[0], 1]);
  });

  test("one that was cut off aborts the claim it lost, even if it gets the partition back", async () => {
    const proxy = await startProxy();
    const kafka = scratchKafka();
    const cutOff = await joinIdle(await kafka.open({ brokers: proxy.brokers, sessionTimeoutMs }));
    await eventually(cutOff.owned).toStrictEqual([0]);
    proxy.goDown();
    cutOff.claim(0).commit(3);
    const successor = await joinIdle(await kafka.open({ sessionTimeoutMs }));
    await eventually(successor.owned).toStrictEqual([0]);

    await successor.leave();
    proxy.down = false;
    await eventually(() => cutOff.claims.map(({ signal }) => signal.aborted)).toStrictEqual([true, false]);
    expect(await cutOff.claim(0).committed()).toBe(null);
  });

  test("one that was frozen aborts the claim it lost, and a closed log lets its process exit", async () => {
    const kafka = scratchKafka();
    const options = { brokers: servers().kafkaBrokers, topicPrefix: kafka.topicPrefix, sessionTimeoutMs };
    const frozen = startChild("kafka-member.ts", options);
    await eventually(() => frozen.lines).toStrictEqual(["claimed 0"]);
    frozen.signal("SIGSTOP");
    const successor = await joinIdle(await kafka.open({ sessionTimeoutMs }));
    await eventually(successor.owned).toStrictEqual([0]);

    frozen.signal("SIGCONT");
    await eventually(() => frozen.lines).toStrictEqual(["claimed 0", "lost 0"]);
    frozen.signal("SIGTERM");
    expect(await frozen.exited).toBe(0);
    expect(successor.claims).toHaveLength(1);
  });

  test("a session timeout that the broker refuses is an error from join", async () => {
    const log = await scratchKafka().open({ sessionTimeoutMs: 10 });
    // A cluster's first join may find no coordinator yet, which is no refusal.
    const join = () => joinIdle(log).then(({ leave }) => leave(), String);
    await eventually(join).toMatch("cannot join the group group: The session timeout is not within the range");
  });

  test("kafkajs's retrier, whose defaults depend on NODE_ENV, is never loaded (fault 15)", async () => {
    const options = { brokers: servers().kafkaBrokers, topicPrefix: scratchKafka().topicPrefix };
    const child = startChild("kafka-modules.ts", options, { NODE_ENV: "test" });
    expect(await child.exited).toBe(0);
    expect(child.lines).toContain("network/connection.js");
    expect(child.lines.filter((name) => name.startsWith("retry/"))).toStrictEqual([]);
  });
});
