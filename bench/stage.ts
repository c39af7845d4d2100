/** The servers of one benchmark, and their end. */
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startKafka, startRedis } from "@headgate/infra";
import { createKeyringFile } from "@headgate/sealing";
import { ADMIN_KEY, Client, OPERATOR_KEY, RUNTIME_KEY } from "../test/support/client.ts";
import { type Environment, headgate, urlOf } from "../test/support/process.ts";
import { policy } from "./mix.ts";
import { descendant, MACHINE } from "./usage.ts";

class Stage {
  readonly folder = mkdtempSync(join(tmpdir(), "headgate-bench-"));
  readonly #started = [];
  #backends = null;

  keep<Running extends { stop(): unknown }>(running: Running): Running {
    this.#started.push(running);
    return running;
  }

  /** One broker and one Redis, which all share. */
  backends() {
    const start = async () => {
      const options = { dataDir: this.folder, say: console.error };
      const [{ brokers }, { url }] = [this.keep(await startKafka(options)), this.keep(await startRedis(options))];
      return { brokers, redisUrl: url, pids: { broker: descendant("java"), redis: descendant("redis-server") } };
    };
    this.#backends ??= start();
    return this.#backends;
  }

  /** The settings of a Headgate with topics and a folder of its own. */
  async settings(name: string, mode: "embedded" | "kafka"): Promise<Environment> {
    const dataDir = join(this.folder, `headgate-${name}`);
    mkdirSync(dataDir);
    createKeyringFile(join(dataDir, "keyring.json"));
    const { brokers, redisUrl } = mode === "kafka" ? await this.backends() : {};
    return {
      HEADGATE_PORT: "0",
      HEADGATE_DATA_DIR: dataDir,
      HEADGATE_ADMIN_KEY: ADMIN_KEY,
      HEADGATE_RUNTIME_KEY: RUNTIME_KEY,
      HEADGATE_OPERATOR_KEY: OPERATOR_KEY,
      HEADGATE_LOG_LEVEL: "warn",
      HEADGATE_KAFKA_BROKERS: brokers?.join(","),
      HEADGATE_REDIS_URL: redisUrl,
      HEADGATE_TOPIC_PREFIX: `${name}.`,
    };
  }

  start(args: readonly string[], settings: Environment) {
    return this.keep(headgate(["serve", ...args], settings));
  }

  /** `headgate serve` with these arguments, which must include a front. The mix's agent and policy are in place. */
  async serve(args: readonly string[], settings: Environment) {
    const server = this.start(args, settings);
    const admin = new Client(await urlOf(server), ADMIN_KEY);
    await admin.register();
    await admin.savePolicy(policy);
    return { server, admin, url: admin.url, pid: server.child.pid };
  }

  async close() {
    for (const running of this.#started.reverse()) await running.stop();
    rmSync(this.folder, { recursive: true });
  }
}

export async function onStage(work: (stage: Stage) => Promise<void>) {
  console.log(`${MACHINE}, shared by the load and all servers`);
  const stage = new Stage();
  await work(stage).finally(() => stage.close());
}
