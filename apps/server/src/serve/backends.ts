import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { StateStore } from "@headgate/decider";
import { type LocalServer, type StartOptions, startKafka, startRedis } from "@headgate/infra";
import {
  FileDamaged,
  inspectSqliteLog,
  type KafkaLogOptions,
  type Log,
  openKafkaLog,
  openSqliteLog,
} from "@headgate/log";
import type { Logger } from "pino";
import { logProblems } from "../doctor/files.ts";
import type { Config } from "./config.ts";
import type { Lifetime } from "./lifetime.ts";

export type Backends = { readonly config: Config; readonly lifetime: Lifetime; readonly logger: Logger };

/** After kill -9, a restart waits this long for its own dead member to leave the group. */
const LOCAL_SESSION_TIMEOUT_MS = 3000;
const UNREADABLE_SNAPSHOT = /RDB ERROR DETECTED|error in RDB|Fatal error loading the DB/;

export function kafkaOptions(config: Config, brokers: readonly string[], logger: Logger): KafkaLogOptions {
  return { ...config.layout, ...config.kafkaSecurity, brokers, clientId: "headgate", logger };
}

type OpenedLog = { readonly log: Log; readonly where: string; hasJoined(): boolean };

export async function openLog(
  { config, lifetime, logger }: Backends,
  onDamage: (error: FileDamaged) => void,
): Promise<OpenedLog> {
  const keep = <Kept extends Log>(log: Kept): Kept => lifetime.keep(log, () => log.close());
  if (config.mode === "embedded") {
    const file = config.logFile;
    await refuseAlteredSnapshots(file);
    return {
      log: keep(openSqliteLog({ file, logger, onDamage })),
      where: `embedded, in ${file}`,
      hasJoined: () => true,
    };
  }
  const brokers = config.brokers ?? (await startLocal("Kafka", startKafka, config, lifetime)).brokers;
  const sessionTimeoutMs = config.layout.sessionTimeoutMs ?? (config.brokers ? undefined : LOCAL_SESSION_TIMEOUT_MS);
  const log = keep(await openKafkaLog({ ...kafkaOptions(config, brokers, logger), sessionTimeoutMs }));
  const count = log.partitionCount("decisions");
  if ((config.partitionsAskedFor ?? count) !== count) {
    logger.warn(`HEADGATE_PARTITIONS counts only for a new log: this one's tenants stay on its ${count} partitions`);
  }
  return { log, where: `Kafka at ${brokers.join(", ")}`, hasJoined: () => log.hasJoined() };
}

/** A log that is about to get its checksums must not get them on a snapshot that is already damaged. */
async function refuseAlteredSnapshots(file: string): Promise<void> {
  const inspection = existsSync(file) ? inspectSqliteLog(file) : null;
  try {
    const problems = inspection?.hasChecksums === false ? await logProblems(inspection, true) : [];
    if (problems.length > 0) throw new FileDamaged(file, problems);
  } finally {
    inspection?.close();
  }
}

export async function openStore({ config, lifetime, logger }: Backends): Promise<{ store: StateStore; where: string }> {
  const { openMemoryStore, openRedisStore } = await import("@headgate/decider");
  if (config.mode === "embedded") return { store: openMemoryStore(), where: "in memory" };
  const url =
    config.redisUrl ?? (await startLocal("Redis", (options) => startLocalRedis(options, logger), config, lifetime)).url;
  const store = await openRedisStore({ url, tls: config.redisTls, keyPrefix: config.layout.topicPrefix, logger });
  return { store: lifetime.keep(store, () => store.close()), where: `Redis at ${new URL(url).host}` };
}

/** Redis does not start on a snapshot that fails its checksum. The state in it is rebuilt from the log. */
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
  const server = lifetime.keep(await start({ dataDir, say: console.log, signal: lifetime.signal }), (started) =>
    started.stop(),
  );
  void server.exited.then(() => lifetime.end(new Error(`the local ${name} has stopped; its log is in ${dataDir}`)));
  return server;
}
