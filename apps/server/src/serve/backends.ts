/** Opens the log and the state store for either mode, and starts a local Kafka or Redis if none is configured. */

import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { StateStore } from "@headgate/decider";
import { type LocalServer, type StartOptions, startKafka, startRedis } from "@headgate/infra";
import { FileDamaged, inspectSqliteLog, type Log, openKafkaLog, openSqliteLog } from "@headgate/log";
import type { Logger } from "pino";
import { type Config, kafkaOptions } from "../config/config.ts";
import { logProblems } from "../storage/damage.ts";
import type { Lifetime } from "./lifetime.ts";

/** What opening a backend needs. */
export type Backends = { readonly config: Config; readonly lifetime: Lifetime; readonly logger: Logger };

/**
 * The session timeout on a local Kafka. After kill -9, a restart waits this long for its own dead member to leave the
 * group.
 */
const LOCAL_SESSION_TIMEOUT_MS = 3000;
const UNREADABLE_SNAPSHOT = /RDB ERROR DETECTED|error in RDB|Fatal error loading the DB/;

type OpenedLog = { readonly log: Log; readonly where: string; hasJoined(): boolean };

/** Opens the log, and has it closed when the server stops. `where` describes it for the start-up message. */
export async function openLog(
  { config, lifetime, logger }: Backends,
  onDamage: (error: FileDamaged) => void,
): Promise<OpenedLog> {
  const closeAtEnd = <Opened extends Log>(log: Opened): Opened => lifetime.add(log, () => log.close());
  if (config.mode === "embedded") {
    const file = config.logFile;
    await refuseAlteredSnapshots(file);
    return {
      log: closeAtEnd(openSqliteLog({ file, logger, onDamage })),
      where: `embedded, in ${file}`,
      hasJoined: () => true,
    };
  }
  const brokers = config.brokers ?? (await startLocal("Kafka", startKafka, config, lifetime)).brokers;
  const sessionTimeoutMs = config.layout.sessionTimeoutMs ?? (config.brokers ? undefined : LOCAL_SESSION_TIMEOUT_MS);
  const log = closeAtEnd(await openKafkaLog({ ...kafkaOptions(config, brokers, logger), sessionTimeoutMs }));
  const count = log.partitionCount("decisions");
  if ((config.partitionsAskedFor ?? count) !== count) {
    logger.warn(`HEADGATE_PARTITIONS counts only for a new log: this one's tenants stay on its ${count} partitions`);
  }
  return { log, where: `Kafka at ${brokers.join(", ")}`, hasJoined: () => log.hasJoined() };
}

/**
 * Checks a log that is about to be migrated. Checksums that were added to a damaged snapshot would make it look intact.
 */
async function refuseAlteredSnapshots(file: string): Promise<void> {
  const inspection = existsSync(file) ? inspectSqliteLog(file) : null;
  try {
    const problems = inspection?.hasChecksums === false ? await logProblems(inspection, true) : [];
    if (problems.length > 0) throw new FileDamaged(file, problems);
  } finally {
    inspection?.close();
  }
}

/** Opens the decider's state store: memory in embedded mode, and otherwise Redis. */
export async function openStore({ config, lifetime, logger }: Backends): Promise<{ store: StateStore; where: string }> {
  const { openMemoryStore, openRedisStore } = await import("@headgate/decider");
  if (config.mode === "embedded") return { store: openMemoryStore(), where: "in memory" };
  const url =
    config.redisUrl ?? (await startLocal("Redis", (options) => startLocalRedis(options, logger), config, lifetime)).url;
  const store = await openRedisStore({ url, tls: config.redisTls, keyPrefix: config.layout.topicPrefix, logger });
  return { store: lifetime.add(store, () => store.close()), where: `Redis at ${new URL(url).host}` };
}

/**
 * Starts the local Redis. If Redis refuses its dump file as damaged, this deletes the file and tries again, since the
 * state can be rebuilt from the log.
 */
async function startLocalRedis(options: StartOptions, logger: Logger): ReturnType<typeof startRedis> {
  const [file, output] = [join(options.dataDir, "redis", "dump.rdb"), join(options.dataDir, "redis", "server.log")];
  try {
    return await startRedis(options);
  } catch (error) {
    if (!existsSync(file) || !existsSync(output) || !UNREADABLE_SNAPSHOT.test(readFileSync(output, "utf8")))
      throw error;
    logger.warn({ file }, "the local Redis's snapshot is damaged, and its state is being rebuilt from the log");
    rmSync(file);
    return startRedis(options);
  }
}

async function startLocal<Server extends LocalServer>(
  name: string,
  start: (options: StartOptions) => Promise<Server>,
  { dataDir }: Config,
  lifetime: Lifetime,
): Promise<Server> {
  console.log(`Starting a local ${name}...`);
  const server = lifetime.add(await start({ dataDir, say: console.log, signal: lifetime.signal }), (started) =>
    started.stop(),
  );
  void server.exited.then(() => lifetime.end(new Error(`the local ${name} has stopped; its log is in ${dataDir}`)));
  return server;
}
