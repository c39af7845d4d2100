/** The entry file of the worker thread. Piscina runs `serve` once for each partition, and `metrics` at each scrape. */

import type { MessagePort } from "node:worker_threads";
import { openLogger } from "@headgate/common/logger";
import { connectThread } from "@headgate/common/thread-rpc";
import { Appender, type Claim } from "@headgate/log";
import { type Codecs, openCodecs, openRegistry, type Topic } from "@headgate/schemas";
import { type Keyring, Sealer } from "@headgate/sealing";
import { workerData } from "piscina";
import { createMetrics } from "../metrics.ts";
import { servePartition } from "../partition.ts";
import type { SinksSettings } from "../service-context.ts";
import { createLogProxy, type LogRpc } from "./log-rpc.ts";

/** The data with which the thread starts. */
export type ThreadSetup = {
  readonly settings: SinksSettings;
  readonly keyring: Keyring;
  readonly registryUrl: string | undefined;
  readonly topicPrefix: string;
  readonly partitionCounts: ReadonlyMap<Topic, number>;
  readonly decisionsKeptMs: number;
  readonly logLevel: string;
};

/** A partition to serve, and the port on which the main thread answers `LogRpc` calls. */
type Task = { readonly partition: number; readonly port: MessagePort };

const STDERR = 2;

const { registryUrl, topicPrefix, partitionCounts, logLevel, ...setup }: ThreadSetup = workerData;
const logger = openLogger(logLevel, STDERR).child({ service: "sinks" });
const shared = { ...setup, sealer: new Sealer(setup.keyring), metrics: createMetrics() };
let codecs: Codecs | undefined;

export default async function serve({ partition, port }: Task): Promise<void> {
  const rpc = connectThread<LogRpc, object>(port, {});
  const revoked = new AbortController();
  const revoke = (): void => revoked.abort();
  rpc.revoked().then(revoke, revoke);
  const claim: Claim = {
    partition,
    signal: revoked.signal,
    committed: () => rpc.committed(),
    commit: (nextOffset) => void rpc.commit(nextOffset).catch(revoke),
  };
  const log = createLogProxy(rpc, partitionCounts);
  const appender = new Appender(log);
  try {
    codecs ??= await openCodecs(registryUrl === undefined ? undefined : await openRegistry(registryUrl), topicPrefix);
    await servePartition({ ...shared, log, codecs, appender, logger: logger.child({ partition }) }, claim);
  } finally {
    appender.close();
    rpc.$close();
  }
}

export function metrics(): Promise<string> {
  return shared.metrics.registry.metrics();
}
