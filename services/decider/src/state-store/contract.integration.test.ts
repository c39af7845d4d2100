import { randomUUID } from "node:crypto";
import { describeWithServers, servers } from "@headgate/infra/testing";
import { silent } from "@headgate/log/testing";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { openMemoryStore } from "./memory.ts";
import { StateConflict } from "./port.ts";
import { openRedisStore } from "./redis-connection.ts";

const entity = (version, expiresAtMs = null) => ({ version, expiresAtMs, state: { kind: "Sender", seen: [] } });

async function openRedis(keyPrefix = randomUUID()) {
  const store = await openRedisStore({ url: servers().redisUrl, keyPrefix, logger: silent });
  onTestFinished(() => store.close());
  return store;
}

function contract(open) {
  async function viewAt(mark, entities = []) {
    const state = (await open()).partition(0);
    await state.reset("start");
    await state.apply("start", mark, entities);
    return state;
  }

  test("a new store has no mark, and refuses to be read or written", async () => {
    const state = (await open()).partition(0);
    expect(await state.mark()).toBeNull();
    await expect(state.load("", ["t/a"])).rejects.toThrow(StateConflict);
    await expect(state.apply("", "1", [])).rejects.toThrow(StateConflict);
  });

  test("gives back what was applied, in the order asked for", async () => {
    const state = await viewAt("1", [
      ["t/a", entity(1)],
      ["t/é \n", entity(2, 5000)],
    ]);
    expect(await state.load("1", ["t/é \n", "t/none", "t/a"])).toEqual([entity(2, 5000), undefined, entity(1)]);
  });

  test("a writer at another mark changes nothing and reads nothing", async () => {
    const state = await viewAt("2", [["t/a", entity(2)]]);
    await expect(state.apply("1", "3", [["t/a", entity(3)]])).rejects.toThrow(StateConflict);
    await expect(state.load("1", ["t/a"])).rejects.toThrow(StateConflict);
    expect([await state.mark(), await state.load("2", ["t/a"])]).toEqual(["2", [entity(2)]]);
  });

  test("calls take effect in the order made, though nobody waits between them", async () => {
    const state = await viewAt("0");
    const steps = Array.from({ length: 50 }, (_, n) => state.apply(`${n}`, `${n + 1}`, [["t/a", entity(n + 1)]]));
    expect((await Promise.all([state.load("50", ["t/a"]), ...steps]))[0]).toEqual([entity(50)]);
  });

  test("a reset empties its own partition only", async () => {
    const store = await open();
    const partitions = [store.partition(0), store.partition(1)];
    for (const state of partitions) await state.reset("0").then(() => state.apply("0", "1", [["t/a", entity(1)]]));
    await partitions[0].reset("1");
    expect(await Promise.all(partitions.map((state) => state.load("1", ["t/a"])))).toEqual([[undefined], [entity(1)]]);
  });

  test("takes 20,000 entities at once, and sweeps find each expired one", async () => {
    const all = Array.from({ length: 20_000 }, (_, n) => [`t/${n}`, entity(n + 1, [null, 100, 101][n % 3])]);
    const state = await viewAt("1", all);
    const found = new Map();
    for (let sweep = 0; sweep < 12; sweep++) {
      for (const { key, version } of await state.findExpired(100, 2000)) found.set(key, version);
    }
    expect(found).toStrictEqual(new Map(all.filter((_, n) => n % 3 === 1).map(([key, { version }]) => [key, version])));
  });

  test("a drop spares an entity that has changed since it was found", async () => {
    const state = await viewAt("1", [
      ["t/a", entity(1)],
      ["t/b", entity(2)],
    ]);
    await state.drop(["t/a", "t/b", "t/none"].map((key) => ({ key, version: 1 })));
    expect(await state.load("1", ["t/a", "t/b"])).toEqual([undefined, entity(2)]);
  });
}

describe("the state store in memory", () => contract(openMemoryStore));

describeWithServers("the state store in Redis", () => {
  contract(openRedis);

  test("a flipped bit in a value is found when it is loaded, and one in a key by a sweep", async () => {
    const [keyPrefix, redis] = [randomUUID(), new Redis(servers().redisUrl)];
    onTestFinished(() => redis.disconnect());
    const [state, hash] = [(await openRedis(keyPrefix)).partition(0), `headgate:${keyPrefix}state:0`];
    const fill = () => state.reset("0").then(() => state.apply("0", "1", [["t/a", entity(1)]]));
    await fill();
    const whole = await redis.hgetBuffer(hash, "t/a");
    for (let at = 0; at < whole.length; at++) {
      await redis.hset(hash, "t/a", Buffer.from(whole).fill(whole[at] ^ 1, at, at + 1));
      await expect(state.load("1", ["t/a"])).rejects.toThrow(StateConflict);
      await fill();
    }
    await redis.hset(hash, "t/c", whole);
    await expect(state.findExpired(0, 1000)).rejects.toThrow(StateConflict);
  });

  test("a value that cannot be read makes the whole store worthless", async () => {
    const [keyPrefix, redis] = [randomUUID(), new Redis(servers().redisUrl)];
    onTestFinished(() => redis.disconnect());
    const state = (await openRedis(keyPrefix)).partition(0);
    await state.reset("1");
    await redis.hset(`headgate:${keyPrefix}state:0`, "t/a", "written by something else");
    await expect(state.load("1", ["t/a"])).rejects.toThrow(StateConflict);
    expect(await state.mark()).not.toBe("1");
  });
});
