import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Redis } from "ioredis";
import { Kafka, logLevel } from "kafkajs";
import { expect, onTestFinished, test, vi } from "vitest";
import { startKafka, startRedis } from "./index.ts";
import { describeWithServers } from "./testing/index.ts";
import { scratchFolder } from "./testing/scratch.ts";

const say = () => {};
const kafkaAt = (brokers) => new Kafka({ brokers, logLevel: logLevel.NOTHING, retry: { retries: 30 } });

async function started(start, options) {
  const server = await start({ say, ...options });
  onTestFinished(() => server.stop());
  return server;
}

async function startParent(dataDir) {
  const script = join(import.meta.dirname, "testing/serve-both.ts");
  const parent = spawn(process.execPath, ["--import", "tsx", script, dataDir], {
    detached: true,
    env: { ...process.env, LC_ALL: "C" },
    stdio: ["ignore", "pipe", "ignore"],
  });
  onTestFinished(() => void parent.kill("SIGKILL"));
  const [line] = await once(createInterface(parent.stdout), "line");
  return { parent, ...JSON.parse(line) };
}

async function redisCall(url, ...command) {
  const client = new Redis(url);
  return client.call(...command).finally(() => client.disconnect());
}

async function withAdmin(brokers, use) {
  const admin = kafkaAt(brokers).admin();
  await admin.connect();
  return use(admin).finally(() => admin.disconnect());
}

async function write(brokers, topic, value) {
  await withAdmin(brokers, (admin) => admin.createTopics({ topics: [{ topic }] }));
  const producer = kafkaAt(brokers).producer();
  await producer.connect();
  await producer.send({ topic, messages: [{ value }] });
  await producer.disconnect();
}

async function readFirst(brokers, topic) {
  // kafkajs's consumer can stop for good if it meets a coordinator that is still loading.
  const askCoordinator = () => withAdmin(brokers, (admin) => admin.fetchOffsets({ groupId: topic, topics: [topic] }));
  await vi.waitFor(askCoordinator, { timeout: 60_000 });
  const consumer = kafkaAt(brokers).consumer({
    groupId: topic,
    maxWaitTimeInMs: 100,
    maxBytes: 2 ** 25,
    maxBytesPerPartition: 2 ** 25,
  });
  await consumer.subscribe({ topic, fromBeginning: true });
  const value = await new Promise((resolve, reject) => {
    consumer.run({ eachMessage: async ({ message }) => resolve(message.value) }).catch(reject);
  });
  await consumer.disconnect();
  return value;
}

async function isListening(address) {
  const socket = connect(Number(address.split(":").at(-1)), "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

describeWithServers("local servers", () => {
  test("Ctrl-C reaches only the parent, and a restart finds what both servers held", async () => {
    const dataDir = await scratchFolder();
    const { parent, brokers } = await startParent(dataDir);
    const large = randomBytes(17 * 2 ** 20 - 1024);
    await write(brokers, "kept", large);

    process.kill(-parent.pid, "SIGINT");
    expect(await once(parent, "exit")).toStrictEqual([0, null]);

    const [kafka, redis] = [await started(startKafka, { dataDir }), await started(startRedis, { dataDir })];
    expect((await readFirst(kafka.brokers, "kept")).equals(large)).toBe(true);
    expect(await redisCall(redis.url, "GET", "last-words")).toBe("goodbye");
  });

  test("the servers of a killed parent end by themselves, and a start at once takes over their data", async () => {
    const dataDir = await scratchFolder();
    const { parent, brokers, url } = await startParent(dataDir);
    await withAdmin(brokers, (admin) => admin.createTopics({ topics: [{ topic: "kept" }] }));
    await redisCall(url, "SET", "kept", "yes");

    process.kill(-parent.pid, "SIGKILL");

    const [kafka, redis] = await Promise.all([started(startKafka, { dataDir }), started(startRedis, { dataDir })]);
    expect(await withAdmin(kafka.brokers, (admin) => admin.listTopics())).toStrictEqual(["kept"]);
    expect(await redisCall(redis.url, "GET", "kept")).toBe("yes");
    expect([await isListening(brokers[0]), await isListening(url)]).toStrictEqual([false, false]);
  });

  test("after kill -9 of the parent and its servers, Kafka still has what it acknowledged", async ({ skip }) => {
    const dataDir = await scratchFolder();
    const { parent, brokers, how } = await startParent(dataDir);
    skip(how === "docker", "containers are not the parent's children");
    await write(brokers, "kept", "acknowledged");

    const children = execFileSync("pgrep", ["-P", String(parent.pid)], { encoding: "utf8" }).match(/\d+/g);
    expect(children.length).toBeGreaterThanOrEqual(2);
    for (const pid of [...children, parent.pid]) process.kill(Number(pid), "SIGKILL");

    const [kafka, redis] = await Promise.all([started(startKafka, { dataDir }), started(startRedis, { dataDir })]);
    expect(String(await readFirst(kafka.brokers, "kept"))).toBe("acknowledged");
    expect(await redisCall(redis.url, "PING")).toBe("PONG");
  });

  test("Redis never evicts, may be stopped twice, and is then gone", async () => {
    const redis = await started(startRedis, { dataDir: await scratchFolder() });
    expect(await redisCall(redis.url, "INFO", "memory")).toContain("maxmemory_policy:noeviction");
    await Promise.all([redis.stop(), redis.stop(), redis.exited]);
    expect(await isListening(redis.url)).toBe(false);
  });

  test("a second start on a folder in use says so, and waits until the first has stopped", async () => {
    const dataDir = await scratchFolder();
    const first = await started(startRedis, { dataDir });
    const lines = [];
    const second = started(startRedis, { dataDir, say: (line) => lines.push(line) });
    await vi.waitFor(() => expect(lines).toStrictEqual([expect.stringContaining("Waiting for the Redis")]), 20_000);

    await redisCall(first.url, "SET", "written", "meanwhile");
    await first.stop();
    expect(await redisCall((await second).url, "GET", "written")).toBe("meanwhile");
  });

  test("a cancelled start rejects with the reason", async () => {
    const dataDir = await scratchFolder();
    const cancel = new AbortController();
    const starting = startKafka({ dataDir, say, signal: cancel.signal });
    await vi.waitFor(() => expect(existsSync(join(dataDir, "kafka/server.properties"))).toBe(true), 60_000);
    cancel.abort(new Error("changed my mind"));
    await expect(starting).rejects.toThrow("changed my mind");
  });

  test.each([
    ["Kafka", startKafka, "kafka/data/meta.properties", /^Kafka failed to start: .*(log director|meta\.properties)/],
    ["Redis", startRedis, "redis/dump.rdb", /^Redis failed to start: .*Wrong signature/],
  ])("%s gives the cause from its log when its data is damaged", async (_name, start, file, message) => {
    const dataDir = await scratchFolder();
    await mkdir(join(dataDir, file, ".."), { recursive: true });
    await writeFile(join(dataDir, file), "version=damaged\n");
    await expect(start({ dataDir, say })).rejects.toThrow(message);
  });
});
