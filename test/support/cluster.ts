/** Runs each service in a process of its own, for the tests that kill or cut off a part. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { tenantPartition } from "@headgate/event-store";
import { startRedis } from "@headgate/infra";
import { describeWithServers } from "@headgate/infra/testing";
import { openProxy } from "@headgate/log/testing";
import { Redis } from "ioredis";
import { afterAll, afterEach, beforeAll, vi } from "vitest";
import { ADMIN_KEY, Client } from "./client.ts";
import { openHistory } from "./history.ts";
import { type Environment, headgate, urlOf } from "./process.ts";
import { freshEnvironment } from "./server.ts";
import { policy } from "./story.ts";

/** One service in a process of its own, which reaches Kafka through a proxy of its own. */
async function startService(name: string, shared: Environment, settings: Environment) {
  const proxy = await openProxy();
  const env = { ...shared, HEADGATE_KAFKA_BROKERS: proxy.brokers[0], ...settings };
  const service = {
    proxy,
    process: undefined,
    url: "",
    async start() {
      service.process = headgate(["serve", name], env);
      if (name !== "front") return void (await service.process.prints(/started/));
      service.url = await urlOf(service.process);
      env.HEADGATE_PORT = new URL(service.url).port;
    },
    stop: (signal?: NodeJS.Signals) => service.process.stop(signal),
    async restart(signal?: NodeJS.Signals) {
      await service.stop(signal);
      await service.start();
    },
    get isRunning() {
      return service.process.child.exitCode === null && service.process.child.signalCode === null;
    },
    /** What it has logged. */
    get lines() {
      return (service.process.output.stderr.match(/^\{.*\n/gm) ?? []).map((line) => JSON.parse(line));
    },
    heal() {
      Object.assign(proxy, { down: false, onRequest() {}, onResponse() {} });
    },
    /** The same key, on this front. Its port stays the same through a restart. */
    for: (client: Client) => new Client(service.url, client.key),
  };
  return service;
}

/** Two fronts, two deciders and one of each other service, on real Kafka and a Redis that no other test uses. */
async function startCluster(settings: Environment) {
  const env = { ...freshEnvironment("kafka"), ...settings };
  const redisOptions = { dataDir: env.HEADGATE_DATA_DIR, say() {} };
  let redisServer = await startRedis(redisOptions);
  env.HEADGATE_REDIS_URL = redisServer.url;
  env.HEADGATE_KEYRING_FILE = join(env.HEADGATE_DATA_DIR, "keyring.json");
  await headgate(["keyring", "create"], env).exited;
  const history = await openHistory(env);
  const redis = new Redis(redisServer.url, { retryStrategy: () => 50 }).on("error", () => {});

  const services = [];
  let count = 0;
  async function add(name: string, more: Environment = {}) {
    const service = await startService(name, env, {
      HEADGATE_DATA_DIR: join(env.HEADGATE_DATA_DIR, `${name}-${++count}`),
      ...more,
    });
    services.push(service);
    await service.start();
    return service;
  }
  const names = ["recorder", "approvals", "decider", "decider"];
  const [recorder, approvals, ...deciders] = await Promise.all(names.map((name) => add(name)));
  const fronts = await Promise.all([add("front"), add("front")]);

  const holds = (decider, partition: number) =>
    decider.isRunning &&
    decider.lines.findLast((line) => line.partition === partition && /^(restored|revoked)$/.test(line.msg))?.msg ===
      "restored";
  const holders = (partition: number) => deciders.filter((decider) => holds(decider, partition));
  const isBalanced = () => holders(0).length === 1 && holders(1).length === 1 && holders(0)[0] !== holders(1)[0];

  return {
    env,
    history,
    redis,
    fronts,
    deciders,
    recorder,
    approvals,
    add,
    /** A tenant whose `a` and `b` are one runtime key on each of the two fronts. */
    async newTenant(tenantPolicy: object = policy) {
      const tenant = await new Client(fronts[0].url, ADMIN_KEY).newTenant(tenantPolicy);
      const partition = tenantPartition(history.log, tenant.id);
      return { ...tenant, partition, a: tenant.runtime, b: fronts[1].for(tenant.runtime) };
    },
    deciderOf: ({ partition }) => holders(partition)[0],
    /** Stops Redis without saving, and starts it from its last snapshot, if it has one. */
    async crashRedis(whileDown = async () => {}) {
      // A client that reconnects would send the unanswered command again, to the next server.
      const once = new Redis(redisServer.url, { retryStrategy: null }).on("error", () => {});
      await once.call("SHUTDOWN", "NOSAVE").catch(() => {});
      await redisServer.exited;
      await whileDown();
      redisServer = await startRedis({ ...redisOptions, port: Number(new URL(redisServer.url).port) });
    },
    /** Undoes every fault, and waits until each decider has one partition. */
    async settle() {
      for (const service of services) service.heal();
      await Promise.all(services.filter(({ isRunning }) => !isRunning).map((service) => service.start()));
      await vi.waitUntil(isBalanced, { timeout: 60_000 });
    },
    async remove() {
      await Promise.all(services.map((service) => service.stop("SIGKILL")));
      for (const { proxy } of services) proxy.close();
      redis.disconnect();
      await Promise.all([history.log.close(), redisServer.stop()]);
      rmSync(env.HEADGATE_DATA_DIR, { recursive: true });
    },
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** The tests of a suite share one cluster, and each finds it whole. */
export function describeCluster(name: string, settings: Environment, suite: (cluster: Cluster) => void) {
  describeWithServers(name, () => {
    const cluster = {} as Cluster;
    beforeAll(async () => Object.assign(cluster, await startCluster(settings)).settle());
    afterAll(() => cluster.remove?.());
    afterEach(() => cluster.settle());
    suite(cluster);
  });
}

/** Holds the frames that a proxy hook is given it for, until it is opened. */
export function gate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
