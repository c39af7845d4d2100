import { existsSync, mkdirSync } from "node:fs";
import { openCodecs, openRegistry } from "@headgate/schemas";
import { createKeyringFile, readKeyring, Sealer } from "@headgate/sealing";
import { pino } from "pino";
import { SERVICES, type Service } from "../commands/serve.ts";
import { hasCode } from "../failure.ts";
import { type Backends, openLog, openStore } from "./backends.ts";
import { describeKeys, describeNextSteps } from "./banner.ts";
import { type Config, readConfig } from "./config.ts";
import { keepHeapSmall } from "./heap.ts";
import { Lifetime } from "./lifetime.ts";
import { startMember } from "./members.ts";
import { listenForScrapes } from "./metrics/listener.ts";
import { meteredLog } from "./metrics/metered-log.ts";
import { ProcessMetrics } from "./metrics/process-metrics.ts";

/** With no service named, this process runs them all, and provides whatever they lack. */
export async function serve(named: readonly Service[], isKafka: boolean, version: string): Promise<void> {
  keepHeapSmall(named);
  const isWhole = named.length === 0;
  const config = readConfig(process.env, isKafka || !isWhole ? "kafka" : "embedded", version);
  if (!isWhole) requireSharedParts(config, named);
  const level = config.logLevel ?? (isWhole ? "warn" : "info");
  const logger = pino({ level }, pino.destination({ fd: process.stderr.fd, sync: true }));
  const lifetime = new Lifetime(logger, config.front.drainMs);
  await lifetime.run(() => start({ config, lifetime, logger }, new Set(isWhole ? SERVICES : named)));
}

/** A service on its own must not make up what it has to share with the others. */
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
  // First, so that a process that is waiting for its brokers still answers.
  let hasStarted = (): boolean => false;
  const isReady = (): boolean => hasStarted() && !lifetime.signal.aborted;
  const listener = config.metricsAt && (await listenForScrapes(config.metricsAt, metrics.scrape, isReady, logger));
  if (listener) lifetime.keep(listener, () => listener.close());

  const opened = await openLog(backends);
  if (!existsSync(config.keyringFile)) createKeyringFile(config.keyringFile);
  const schemaRegistry = config.registryUrl === undefined ? undefined : await openRegistry(config.registryUrl);
  const codecs = await openCodecs(schemaRegistry, config.layout.topicPrefix);
  const keyring = readKeyring(config.keyringFile);
  const shared = { log: meteredLog(opened.log, metrics.registry), codecs, sealer: new Sealer(keyring) };
  const state = services.has("decider") ? await openStore(backends) : null;
  const places = [
    `  Log:          ${opened.where}`,
    ...(state ? [`  State:        ${state.where}`] : []),
    ...(listener ? [`  Metrics:      ${listener.url}/metrics`] : []),
  ];

  const answersCalls = services.has("front") || services.has("decider");
  const memberParts = { ...shared, config, keyring, metrics, logger, answersCalls, store: state?.store ?? null };
  const members = [...services].filter((service) => service !== "front");
  await Promise.all(
    members.map(async (service) => lifetime.keep(await startMember(service, memberParts), (member) => member.leave())),
  );
  if (!services.has("front")) {
    hasStarted = opened.hasJoined;
    return console.log(`Headgate ${members.join(" and ")} started\n${places.join("\n")}`);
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
  lifetime.keep(front, () => front.stop());
  hasStarted = opened.hasJoined;
  while (services.has("decider") && !(await front.isDeciding())) lifetime.signal.throwIfAborted();
  console.log(`Headgate is serving at ${front.url}\n${places.join("\n")}\n${describeKeys(front.firstKeys)}`);
  console.log(describeNextSteps(front.url, front.firstKeys, process.env.npm_package_name === "headgate"));
}
