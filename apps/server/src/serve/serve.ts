/**
 * Starts a server: reads the configuration, checks the data folder and the keyring, opens the log, and starts the
 * services.
 */

import { existsSync, mkdirSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { pause } from "@headgate/common/backoff";
import { Failure, hasCode } from "@headgate/common/errors";
import { openLogger } from "@headgate/common/logger";
import { FileDamaged, type Log } from "@headgate/log";
import { openCodecs, openRegistry } from "@headgate/schemas";
import { Sealer } from "@headgate/sealing";
import { type Config, readConfig } from "../config/config.ts";
import { SERVICES, type Service } from "../services.ts";
import { removeDamagedIndexes, writeIndexChecksums } from "../storage/audit-index-files.ts";
import { damageFailure } from "../storage/damage.ts";
import {
  emptyKafkaFailure,
  endFileProblems,
  type Folder,
  hasDecisions,
  otherLogFailure,
  readFolder,
  writeFolder,
} from "../storage/data-folder.ts";
import { keyChecksumsOf, openKeyring, refuseWrongKeys } from "../storage/keyring.ts";
import { type Backends, openLog, openStore } from "./backends.ts";
import { describeKeys, describeNextSteps } from "./banner.ts";
import { Lifetime } from "./lifetime.ts";
import { listenForScrapes } from "./metrics/listener.ts";
import { meteredLog } from "./metrics/metered-log.ts";
import { ProcessMetrics } from "./metrics/process-metrics.ts";
import { startService } from "./start-service.ts";

const RETRY_MS = 200;

/**
 * Runs the named services until the process is told to stop. With none named, it runs them all, and provides any
 * keyring, Kafka or Redis that they lack.
 */
export async function serve(named: readonly Service[], isKafka: boolean, version: string): Promise<void> {
  limitHeapGrowth(named);
  const runsAll = named.length === 0;
  const config = readConfig(process.env, isKafka || !runsAll ? "kafka" : "embedded", version);
  if (!runsAll) requireSharedParts(config, named);
  const logger = openLogger(config.logLevel ?? (runsAll ? "warn" : "info"), process.stderr.fd);
  // A server's output may go to a file on a disk that is full, and that must not stop it.
  for (const output of [process.stdout, process.stderr]) output.removeAllListeners("error").on("error", () => {});
  const lifetime = new Lifetime(logger, config.front.drainMs);
  await lifetime
    .run(() => start({ config, lifetime, logger }, new Set(runsAll ? SERVICES : named)))
    .catch((error) => {
      throw error instanceof FileDamaged ? damageFailure(error) : error;
    });
}

/** Refuses to run a service on its own without the Kafka, Redis and keyring that it must share with the others. */
function requireSharedParts({ brokers, redisUrl, keyringFile }: Config, named: readonly Service[]): void {
  const why = "a service that runs on its own needs";
  if (!brokers) throw new Error(`${why} HEADGATE_KAFKA_BROKERS`);
  if (!redisUrl && named.includes("decider")) throw new Error(`${why} HEADGATE_REDIS_URL`);
  if (existsSync(keyringFile)) return;
  throw new Error(`${why} the shared keyring, and ${keyringFile} is not there. Make one with: headgate keyring create`);
}

async function start(backends: Backends, services: ReadonlySet<Service>): Promise<void> {
  const { config, lifetime, logger } = backends;
  mkdirSync(config.dataDir, { recursive: true, mode: 0o700 });
  const metrics = new ProcessMetrics();
  // The metrics port opens first, so that a process that is waiting for its brokers still answers.
  let hasStarted = (): boolean => false;
  const isReady = (): boolean => hasStarted() && !lifetime.signal.aborted;
  const listener = config.metricsAt && (await listenForScrapes(config.metricsAt, metrics.scrape, isReady, logger));
  if (listener) lifetime.add(listener, () => listener.close());

  const folder = claimFolder(backends, services);
  // Damage stops a server that is starting. Later, damage to an old record fails only the reader that meets it, such as
  // a replay.
  const opened = await openLog(backends, (err) => {
    if (!hasStarted()) lifetime.end(err);
    else logger.error({ err }, "the log is damaged: stop the server, and run `headgate repair`");
  });
  const isLogNew = await isNew(opened.log, backends);
  if (isLogNew && config.mode === "kafka" && folder.kafka) throw emptyKafkaFailure(config);
  const keyring = openKeyring(config.keyringFile, folder.keys, isLogNew);
  const schemaRegistry = config.registryUrl === undefined ? undefined : await openRegistry(config.registryUrl);
  const codecs = await openCodecs(schemaRegistry, config.layout.topicPrefix);
  if (services.has("front")) {
    const source = { log: opened.log, registry: schemaRegistry };
    await refuseWrongKeys(config.keyringFile, keyring, folder.keys, source).catch((err) => {
      if (err instanceof Failure) throw err;
      logger.warn({ err }, "could not try the keyring on the log");
    });
  }
  const use = config.mode === "kafka" ? { kafka: { topicPrefix: config.layout.topicPrefix } } : { embedded: true };
  if (!isLogNew) writeFolder(config.dataDir, use);
  const shared = { log: meteredLog(opened.log, metrics.registry), codecs, sealer: new Sealer(keyring) };
  const state = services.has("decider") ? await openStore(backends) : null;
  const places = [
    `  Log:          ${opened.where}`,
    ...(state ? [`  State:        ${state.where}`] : []),
    ...(listener ? [`  Metrics:      ${listener.url}/metrics`] : []),
  ];

  if (services.has("sinks")) {
    removeDamagedIndexes(config.sinks.indexDir, logger);
    lifetime.add(config.sinks.indexDir, async (indexDir) => writeIndexChecksums(indexDir));
  }
  const answersCalls = services.has("front") || services.has("decider");
  const serviceParts = { ...shared, config, keyring, metrics, logger, answersCalls, store: state?.store ?? null };
  const background = [...services].filter((service) => service !== "front");
  await Promise.all(
    background.map(async (service) =>
      lifetime.add(await startService(service, serviceParts), (membership) => membership.leave()),
    ),
  );
  if (!services.has("front")) {
    hasStarted = opened.hasJoined;
    return console.log(`Headgate ${background.join(" and ")} started\n${places.join("\n")}`);
  }

  const parts = {
    ...shared,
    settings: config.front,
    registry: metrics.registry,
    scrape: metrics.scrape,
    logger: logger.child({ service: "front" }),
    signal: lifetime.signal,
  };
  const { startFront } = await import("@headgate/front");
  const front = await startFront(parts).catch((error) => {
    throw hasCode(error, "EADDRINUSE")
      ? new Error(`port ${config.front.port} is in use: set HEADGATE_PORT to another`)
      : error;
  });
  lifetime.add(front, () => front.stop());
  writeFolder(config.dataDir, { ...use, keys: keyChecksumsOf(keyring) });
  while (services.has("decider") && !(await front.isDeciding())) lifetime.signal.throwIfAborted();
  hasStarted = opened.hasJoined;
  console.log(`Headgate is serving at ${front.url}\n${places.join("\n")}\n${describeKeys(front.firstKeys)}`);
  console.log(describeNextSteps(front.url, front.firstKeys, process.env.npm_package_name === "headgate"));
}

/**
 * Refuses a folder that belongs to another log, or that has lost an end file. It must run before the databases are
 * opened, which would create a new end file.
 */
function claimFolder({ config, logger }: Backends, services: ReadonlySet<Service>): Folder {
  const folder = readFolder(config.dataDir);
  const failure = otherLogFailure(folder, config);
  if (failure) throw failure;
  const databases = [
    ...(config.mode === "embedded" ? [config.logFile] : []),
    ...(services.has("front") ? [config.front.spoolFile] : []),
  ];
  for (const file of databases) {
    const problems = endFileProblems(folder, file);
    if (problems.length > 0) throw new FileDamaged(file, problems);
  }
  if (folder.embedded && folder.kafka) {
    logger.warn(
      `${config.dataDir} has been used both with an embedded log and with Kafka. Neither knows the other's policies, keys or sessions.`,
    );
  }
  if (folder.fileIs === "damaged") logger.warn({ file: folder.file }, "this file is damaged, and is being rebuilt");
  // Once this file exists, the files that a failed start leaves behind are not mistaken for signs of use.
  writeFolder(config.dataDir, {});
  return folder;
}

/**
 * Whether the log has no decisions yet. It waits out an outage, since a log that cannot be read must not be taken for a
 * new one.
 */
async function isNew(log: Log, { lifetime, logger }: Backends): Promise<boolean> {
  for (;;) {
    try {
      return !(await hasDecisions(log));
    } catch (err) {
      logger.warn({ err }, "waiting for the log");
      await pause(RETRY_MS, lifetime.signal);
      lifetime.signal.throwIfAborted();
    }
  }
}

/**
 * Makes V8 collect garbage sooner. On a machine with memory to spare, it lets the heap grow to three times what is
 * live, and a busy front or decider then uses over 500 MB. A limit on the heap would also stop that, but would end a
 * process that needs more. A replay service on its own has room for more garbage, and is much faster with it.
 */
function limitHeapGrowth(named: readonly Service[]): void {
  const isOnlyReplay = named.length === 1 && named[0] === "replay";
  setFlagsFromString(`--heap-growing-percent=${isOnlyReplay ? 75 : 50}`);
}
