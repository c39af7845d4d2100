import { Socket } from "node:net";
import { describeWithServers } from "@headgate/infra/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { Appender, appendAt, landedInPlace } from "../index.ts";
import { eventually } from "../testing/eventually.ts";
import { scratchKafka } from "../testing/kafka.ts";
import { ApiKey, onFirst, startProxy } from "../testing/proxy.ts";
import { events, follow, range, readAll, record, texts } from "../testing/records.ts";

async function givenProxiedLog() {
  const proxy = await startProxy();
  const log = await scratchKafka().open({ brokers: proxy.brokers });
  // Opening a new log appends its partition count.
  for (const keys of proxy.connections) keys.length = 0;
  return { proxy, log };
}

/** From the end of a Produce response for one partition. */
const ERROR_CODE_AT = -30;
const NOT_LEADER = 6;

describeWithServers("appending to Kafka", () => {
  test("a lost ack is reported and not resent, and the next append is not lost (fault 1)", async () => {
    const { proxy, log } = await givenProxiedLog();
    proxy.onResponse = onFirst(ApiKey.produce, () => "cut");
    await expect(log.append(events, [record("a")])).rejects.toThrow(/^Kafka broker /);
    expect(await log.append(events, [record("b")])).toBe(1);
    expect(texts(await readAll(log, events))).toStrictEqual(["a", "b"]);
    expect(proxy.count(ApiKey.produce)).toBe(2);
  });

  test("an ack that never comes ends as unknown, and the fence keeps a second try from counting", async () => {
    const { proxy, log } = await givenProxiedLog();
    proxy.onResponse = onFirst(ApiKey.produce, () => "drop");
    const landing = await appendAt(log, events, 0, [record("a")]);
    expect(landing).toMatchObject({ kind: "unknown", cause: { message: expect.stringContaining("no answer in") } });
    expect(await appendAt(log, events, 0, [record("a again")])).toStrictEqual({ kind: "fenced" });
    expect(texts((await readAll(log, events)).filter(landedInPlace))).toStrictEqual(["a"]);
  });

  test("an append that a broker refuses unwritten is sent again, after the leader is looked up", async () => {
    const { proxy, log } = await givenProxiedLog();
    const lookups = proxy.count(ApiKey.metadata);
    proxy.onRequest = onFirst(ApiKey.produce, (frame) => frame.write("tool-eventz", frame.indexOf("tool-events")));
    expect(await log.append(events, [record("a")])).toBe(0);
    expect([proxy.count(ApiKey.produce), proxy.count(ApiKey.metadata) - lookups]).toStrictEqual([2, 2]);
  });

  test("an append is not sent again when the leader was deposed after writing it", async () => {
    const { proxy, log } = await givenProxiedLog();
    proxy.onResponse = onFirst(ApiKey.produce, (frame) => frame.writeInt16BE(NOT_LEADER, frame.length + ERROR_CODE_AT));
    await expect(log.append(events, [record("a")])).rejects.toThrow("not the leader");
    expect(texts(await readAll(log, events))).toStrictEqual(["a"]);
  });

  test("an append asks for every replica's ack", async () => {
    const { proxy, log } = await givenProxiedLog();
    const acks = [];
    const afterClientId = (frame) => 14 + frame.readInt16BE(12);
    proxy.onRequest = onFirst(ApiKey.produce, (frame) => acks.push(frame.readInt16BE(afterClientId(frame) + 2)));
    await log.append(events, [record("a")]);
    expect(acks).toStrictEqual([-1]);
  });

  test("in an outage append and bounds give up, while a reader and an appender wait it out", async () => {
    const { proxy, log } = await givenProxiedLog();
    const follower = follow(log, events);
    await log.append(events, [record("a")]);
    await eventually(() => follower.records.length).toBe(1);

    proxy.goDown();
    const patient = new Appender(log).append(events, record("c"));
    await Promise.all([
      expect(log.append(events, [record("b")])).rejects.toThrow(),
      expect(log.bounds(events)).rejects.toThrow(),
    ]);
    proxy.down = false;
    await patient;
    await eventually(() => texts(follower.records)).toStrictEqual(["a", "c"]);
    await follower.stop();
  });

  test("records given to an appender in one turn share one request (fault 8)", async () => {
    const { proxy, log } = await givenProxiedLog();
    const appender = new Appender(log);
    await Promise.all(range(200).map((index) => appender.append(events, record(`${index}`))));
    expect(proxy.count(ApiKey.produce)).toBe(1);
  });

  test("every socket is set to TCP_NODELAY (fault 9)", async () => {
    const connects = vi.spyOn(Socket.prototype, "connect");
    onTestFinished(() => connects.mockRestore());
    const log = await scratchKafka().open();
    await log.append(events, [record("a")]);
    await readAll(log, events);
    // net.connect hands on its arguments as one array.
    expect(new Set(connects.mock.calls.map(([[options]]) => options.noDelay))).toStrictEqual(new Set([true]));
  });
});
