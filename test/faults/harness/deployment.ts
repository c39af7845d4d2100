/** Headgate in separate processes with its default timeouts, on a Kafka cluster and a Redis of its own. */
import { randomUUID } from "node:crypto";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type KafkaCluster, startRedis } from "@headgate/infra";
import { Redis } from "ioredis";
import { ADMIN_KEY, OPERATOR_KEY, RUNTIME_KEY } from "../../support/client.ts";
import { type Environment, type Launched, launch, urlOf } from "../../support/process.ts";
import { openNetwork } from "./network.ts";
import { until } from "./waiting.ts";

export const PARTITIONS = [0, 1, 2];

export class Service {
  readonly name: string;
  readonly #role: string;
  readonly #bin: string;
  readonly #env: Environment;
  readonly #logFile: string;
  process: Launched | undefined;
  url = "";
  /** As a load balancer would have it. */
  isServing = false;
  /** What it has logged since it last started. */
  lines = [];
  /** How it ended, each time that nobody had asked it to. */
  readonly crashes: string[] = [];

  constructor(name: string, bin: string, env: Environment, folder: string) {
    this.name = name;
    this.#role = name.split("-")[0];
    this.#bin = bin;
    this.#env = { ...env, HEADGATE_DATA_DIR: join(env.HEADGATE_DATA_DIR, name) };
    this.#logFile = join(folder, `${name}.log`);
  }

  async start() {
    const started = launch(process.execPath, [this.#bin, "serve", this.#role], this.#env);
    [this.process, this.lines] = [started, []];
    let rest = "";
    started.child.stderr.on("data", (text) => {
      appendFileSync(this.#logFile, text);
      const whole = (rest + text).split("\n");
      rest = whole.pop();
      this.lines.push(...whole.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line)));
    });
    if (this.#role === "front") this.url = await urlOf(started);
    else await started.prints(/started/);
    this.isServing = true;
    void started.exited.then(({ code, stderr }) => {
      if (this.isServing && this.process === started) this.crashes.push(`exit code ${code}: ${stderr.slice(-300)}`);
    });
  }

  /** Gives the signal that ended it, or else its exit code. */
  async stop(signal: NodeJS.Signals) {
    this.isServing = false;
    await this.process?.stop(signal);
    return this.process?.child.signalCode ?? this.process?.child.exitCode;
  }

  holds(partition: number): boolean {
    const news = this.lines.findLast((line) => line.partition === partition && /^(restored|revoked)$/.test(line.msg));
    const assigned = this.lines.findLast(({ msg }) => msg === "assigned partitions")?.partitions;
    return this.isServing && news?.msg === "restored" && assigned.includes(partition);
  }
}

async function openRedis(dataDir: string) {
  const options = { dataDir, say() {} };
  let server = await startRedis(options);
  const client = new Redis(server.url, { retryStrategy: () => 50, maxRetriesPerRequest: null }).on("error", () => {});
  const info = async (field: string) => new RegExp(`^${field}:(\\S+)`, "m").exec(await client.info())?.[1];
  async function pid() {
    if (server.how !== "native") throw new Error("Redis runs in a container, and cannot be sent signals");
    return Number(await info("process_id"));
  }
  return {
    url: server.url,
    client,
    info,
    async frozenFor(work: () => Promise<unknown>) {
      const id = await pid();
      process.kill(id, "SIGSTOP");
      await work().finally(() => process.kill(id, "SIGCONT"));
    },
    /** It comes back with its last snapshot, if that is kept. */
    async killAndStart({ keepsSnapshot }: { keepsSnapshot: boolean }) {
      process.kill(await pid(), "SIGKILL");
      await server.stop();
      if (!keepsSnapshot) rmSync(join(dataDir, "redis/dump.rdb"), { force: true });
      server = await startRedis({ ...options, port: Number(new URL(server.url).port) });
    },
    async stop() {
      client.disconnect();
      await server.stop();
    },
  };
}

export type Deployment = Awaited<ReturnType<typeof openDeployment>>;

/** Nothing of Headgate runs until `start`. Its logs go to `folder`. */
export async function openDeployment(kafka: KafkaCluster, bin: string, dataDir: string, folder: string) {
  const redis = await openRedis(dataDir);
  const env = {
    HEADGATE_PORT: "0",
    HEADGATE_DATA_DIR: dataDir,
    HEADGATE_KEYRING_FILE: join(dataDir, "keyring.json"),
    HEADGATE_ADMIN_KEY: ADMIN_KEY,
    HEADGATE_RUNTIME_KEY: RUNTIME_KEY,
    HEADGATE_OPERATOR_KEY: OPERATOR_KEY,
    HEADGATE_KAFKA_BROKERS: kafka.brokers.join(","),
    HEADGATE_REDIS_URL: redis.url,
    HEADGATE_TOPIC_PREFIX: `${randomUUID().slice(0, 8)}.`,
    HEADGATE_PARTITIONS: String(PARTITIONS.length),
    HEADGATE_ALLOWED_HOSTS: "127.0.0.1",
    HEADGATE_SIEM_TOPICS: "asim",
    // So that faults meet checkpoints, and a rebuild needs the compacted topics.
    HEADGATE_CHECKPOINT_INTERVAL_MS: "2000",
  };
  const service = (name: string, more: Environment = {}) => new Service(name, bin, { ...env, ...more }, folder);
  const network = await openNetwork(kafka.brokers);
  // The second reaches the brokers through a network that can be cut.
  const fronts = [service("front-1"), service("front-2", { HEADGATE_KAFKA_BROKERS: network.brokers.join(",") })];
  // One reads Redis for every call, and the other has its cache to go stale.
  const deciders = [service("decider-1", { HEADGATE_CACHED_FACTS_MAX: "1" }), service("decider-2")];
  const spare = service("decider-3");
  const others = Object.fromEntries(["recorder", "approvals", "replay", "sinks"].map((name) => [name, service(name)]));
  const services = [...fronts, ...deciders, spare, ...Object.values(others)];
  // Kafka and Redis end with this process by themselves.
  const abandon = () => {
    for (const each of services) each.process?.child.kill("SIGKILL");
  };
  process.once("exit", abandon);
  const holders = (partition: number) => [...deciders, spare].filter((decider) => decider.holds(partition));
  const isShared = () =>
    PARTITIONS.every((partition) => holders(partition).length === 1) &&
    [...deciders, spare].every((decider) => !decider.isServing || PARTITIONS.some((each) => decider.holds(each)));
  const shared = () => until("each decider has its share of the partitions", isShared);

  return {
    kafka,
    redis,
    network,
    env,
    fronts,
    deciders,
    spare,
    others,
    services,
    holders,
    shared,
    async start() {
      await launch(process.execPath, [bin, "keyring", "create"], env).exited;
      await Promise.all([...deciders, ...Object.values(others)].map((each) => each.start()));
      await Promise.all(fronts.map((front) => front.start()));
      await shared();
    },
    async stop() {
      await Promise.all(services.map((each) => each.stop("SIGKILL")));
      process.off("exit", abandon);
      network.close();
      await redis.stop();
    },
  };
}
