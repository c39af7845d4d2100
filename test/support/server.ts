/** Starts the whole product for a test, in either mode. */

import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeWithServers, servers } from "@headgate/infra/testing";
import { describe } from "vitest";
import { ADMIN_KEY, Client, OPERATOR_KEY, RUNTIME_KEY } from "./client.ts";
import { type Environment, headgate, urlOf } from "./process.ts";

export type Mode = "embedded" | "kafka";

export function describeModes(name: string, suite: (mode: Mode) => void) {
  describe(`${name}, embedded`, () => suite("embedded"));
  describeWithServers(`${name}, on Kafka and Redis`, () => suite("kafka"));
}

/** The settings of a deployment that shares nothing with any other. */
export function freshEnvironment(mode: Mode) {
  return {
    HEADGATE_PORT: "0",
    HEADGATE_DATA_DIR: mkdtempSync(join(tmpdir(), "headgate-test-")),
    HEADGATE_ADMIN_KEY: ADMIN_KEY,
    HEADGATE_RUNTIME_KEY: RUNTIME_KEY,
    HEADGATE_OPERATOR_KEY: OPERATOR_KEY,
    // A busy test machine must not pass for an outage. Tests of outages set their own.
    HEADGATE_DECISION_TIMEOUT_MS: "30000",
    ...(mode === "kafka" && {
      HEADGATE_KAFKA_BROKERS: servers().kafkaBrokers.join(","),
      HEADGATE_REDIS_URL: servers().redisUrl,
      HEADGATE_TOPIC_PREFIX: `${randomUUID().slice(0, 8)}.`,
      HEADGATE_PARTITIONS: "2",
      HEADGATE_KAFKA_SESSION_TIMEOUT_MS: "3000",
    }),
  };
}

/** The whole product in one process, as `npm start` and `npm run start:kafka` run it. */
export async function startServer(mode: Mode, settings: Environment = {}) {
  const env: Environment = { ...(!settings.HEADGATE_DATA_DIR && freshEnvironment(mode)), ...settings };
  async function start(changes: Environment) {
    const process = headgate(mode === "kafka" ? ["serve", "--kafka"] : ["serve"], Object.assign(env, changes));
    const admin = new Client(await urlOf(process), env.HEADGATE_ADMIN_KEY);
    return { process, admin, runtime: admin.as(env.HEADGATE_RUNTIME_KEY) };
  }
  const server = {
    env,
    ...(await start({})),
    /** The port changes, and `admin` and `runtime` follow it. */
    async restart(signal: NodeJS.Signals = "SIGTERM", changes: Environment = {}) {
      await server.process.stop(signal);
      Object.assign(server, await start(changes));
    },
    async remove() {
      await server.process.stop();
      rmSync(env.HEADGATE_DATA_DIR, { recursive: true });
    },
  };
  return server;
}
