/** Vitest's global setup, which starts one Kafka and one Redis for the whole run, unless the environment names them. */

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { type LocalServer, startKafka, startRedis, Unavailable } from "../index.ts";
import type { Servers } from "./provided.ts";

export default async function setup(project: Pick<TestProject, "provide">): Promise<() => Promise<void>> {
  const { HEADGATE_KAFKA_BROKERS, HEADGATE_REDIS_URL, CI } = process.env;
  const options = { dataDir: await mkdtemp(join(tmpdir(), "headgate-servers-")), say: console.log };
  const started: LocalServer[] = [];
  const keep = <Server extends LocalServer>(server: Server) => {
    started.push(server);
    return server;
  };
  const tearDown = async () => {
    await Promise.all(started.map((server) => server.stop()));
    await rm(options.dataDir, { recursive: true, force: true });
  };

  try {
    const servers: Servers = {
      redisUrl: HEADGATE_REDIS_URL || keep(await startRedis(options)).url,
      kafkaBrokers: HEADGATE_KAFKA_BROKERS?.match(/[^,\s]+/g) ?? keep(await startKafka(options)).brokers,
    };
    project.provide("servers", servers);
  } catch (error) {
    await tearDown();
    if (!(error instanceof Unavailable) || CI === "true") throw error;
    console.warn(`${error.message}\nThe tests that need Kafka and Redis are skipped.`);
  }
  return tearDown;
}
