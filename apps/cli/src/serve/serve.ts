import { existsSync, mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { startApprovals } from "@headgate/approvals";
import { startDecider } from "@headgate/decider";
import { startFront } from "@headgate/front";
import { startRecorder } from "@headgate/recorder";
import { startReplay } from "@headgate/replay";
import { openCodecs, openRegistry } from "@headgate/schemas";
import { createKeyringFile, readKeyring, Sealer } from "@headgate/sealing";
import { startSinks } from "@headgate/sinks";
import { pino } from "pino";
import { SERVICES, type Service } from "../commands/serve.ts";
import { hasCode } from "../failure.ts";
import { type Backends, openLog, openStore } from "./backends.ts";
import { describeKeys, describeNextSteps } from "./banner.ts";
import { type Config, readConfig } from "./config.ts";
import { Lifetime } from "./lifetime.ts";

/** With no service named, this process runs them all, and provides whatever they lack. */
export async function serve(named: readonly Service[], isKafka: boolean, version: string): Promise<void> {
  const isWhole = named.length === 0;
  const config = readConfig(process.env, isKafka || !isWhole ? "kafka" : "embedded", version);
  if (!isWhole) requireSharedParts(config, named);
  const level = config.logLevel ?? (isWhole ? "warn" : "info");
  const logger = pino({ level }, pino.destination({ fd: process.stderr.fd, sync: true }));
  const lifetime = new Lifetime(logger);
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
  const { log, where: logPlace } = await openLog(backends);
  if (!existsSync(config.keyringFile)) createKeyringFile(config.keyringFile);
  const registry = config.registryUrl === undefined ? undefined : await openRegistry(config.registryUrl);
  const codecs = await openCodecs(registry, config.layout.topicPrefix);
  const keyring = readKeyring(config.keyringFile);
  const shared = { log, codecs, sealer: new Sealer(keyring) };
  const setup = { keyring, registryUrl: config.registryUrl, topicPrefix: config.layout.topicPrefix };
  const places = [`  Log:          ${logPlace}`];

  const joining: Promise<unknown>[] = [];
  if (services.has("decider")) {
    const { store, where } = await openStore(backends);
    places.push(`  State:        ${where}`);
    const decider = startDecider({
      ...shared,
      store,
      settings: config.decider,
      logger: logger.child({ service: "decider" }),
    });
    joining.push(decider.then((member) => lifetime.keep(member, () => member.leave())));
  }
  if (services.has("recorder")) {
    const workerFile = fileURLToPath(new URL("scan-worker.js", import.meta.url));
    const recorder = startRecorder({ ...shared, workerFile, logger: logger.child({ service: "recorder" }) });
    joining.push(recorder.then((member) => lifetime.keep(member, () => member.leave())));
  }
  if (services.has("approvals")) {
    const approvals = startApprovals({
      ...shared,
      ...config.approvals,
      logger: logger.child({ service: "approvals" }),
    });
    joining.push(approvals.then((member) => lifetime.keep(member, () => member.leave())));
  }
  if (services.has("replay")) {
    const workerFile = fileURLToPath(new URL("replay-worker.js", import.meta.url));
    const replay = startReplay({ ...shared, workerFile, setup, logger: logger.child({ service: "replay" }) });
    joining.push(replay.then((member) => lifetime.keep(member, () => member.leave())));
  }
  if (services.has("sinks")) {
    const workerFile = fileURLToPath(new URL("sinks-worker.js", import.meta.url));
    const sinks = startSinks({
      ...setup,
      log,
      workerFile,
      settings: config.sinks,
      logger: logger.child({ service: "sinks" }),
    });
    joining.push(sinks.then((member) => lifetime.keep(member, () => member.leave())));
  }
  await Promise.all(joining);
  if (!services.has("front"))
    return console.log(`Headgate ${[...services].join(" and ")} started\n${places.join("\n")}`);

  const parts = {
    ...shared,
    settings: config.front,
    logger: logger.child({ service: "front" }),
    signal: lifetime.signal,
  };
  const front = await startFront(parts).catch((error) => {
    throw hasCode(error, "EADDRINUSE")
      ? new Error(`port ${config.front.port} is in use: set HEADGATE_PORT to another`)
      : error;
  });
  lifetime.keep(front, () => front.stop());
  while (services.has("decider") && !(await front.isDeciding())) lifetime.signal.throwIfAborted();
  console.log(`Headgate is serving at ${front.url}\n${places.join("\n")}\n${describeKeys(front.firstKeys)}`);
  console.log(describeNextSteps(front.url, front.firstKeys, process.env.npm_package_name === "headgate"));
}
