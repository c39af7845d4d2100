import { connect } from "@headgate/event-store";
import { Appender, type Claim } from "@headgate/log";
import { type Codecs, openCodecs, openRegistry } from "@headgate/schemas";
import { Sealer } from "@headgate/sealing";
import { pino } from "pino";
import { workerData } from "piscina";
import { createMetrics } from "../metrics.ts";
import { servePartition } from "../partition.ts";
import type { Holding, Task, ThreadSetup } from "../protocol.ts";
import { borrowLog } from "./borrowed-log.ts";

const STDERR = 2;

const {
  settings,
  keyring,
  registryUrl,
  topicPrefix,
  partitionCounts,
  decisionsKeptMs,
  logLevel: level,
}: ThreadSetup = workerData;
const logger = pino({ level }, pino.destination({ fd: STDERR, sync: true })).child({ service: "sinks" });
const shared = { settings, keyring, decisionsKeptMs, sealer: new Sealer(keyring), metrics: createMetrics() };
let codecs: Codecs | undefined;

export default async function serve({ partition, port }: Task): Promise<void> {
  const holding = connect<Holding, object>(port, {});
  const revoked = new AbortController();
  const revoke = (): void => revoked.abort();
  holding.revoked().then(revoke, revoke);
  const claim: Claim = {
    partition,
    signal: revoked.signal,
    committed: () => holding.committed(),
    commit: (nextOffset) => void holding.commit(nextOffset).catch(revoke),
  };
  const log = borrowLog(holding, partitionCounts);
  const appender = new Appender(log);
  try {
    codecs ??= await openCodecs(registryUrl === undefined ? undefined : await openRegistry(registryUrl), topicPrefix);
    await servePartition({ ...shared, log, codecs, appender, logger: logger.child({ partition }) }, claim);
  } finally {
    appender.close();
    holding.$close();
  }
}

export function metrics(): Promise<string> {
  return shared.metrics.registry.metrics();
}
