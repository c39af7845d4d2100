/** Starts each of the services other than the front. */

import { fileURLToPath } from "node:url";
import type { StateStore } from "@headgate/decider";
import type { Log, Membership } from "@headgate/log";
import type { Codecs } from "@headgate/schemas";
import type { Keyring, Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { Config } from "../config/config.ts";
import type { Service } from "../services.ts";
import type { ProcessMetrics } from "./metrics/process-metrics.ts";

/** A service that works on partitions of the log, which it shares with its other instances. */
export type BackgroundService = Exclude<Service, "front">;

/** What the services of one process share. */
export type ServiceParts = {
  readonly config: Config;
  readonly log: Log;
  readonly codecs: Codecs;
  readonly keyring: Keyring;
  readonly sealer: Sealer;
  readonly metrics: ProcessMetrics;
  readonly logger: Logger;
  /** The state store, which is null unless this process runs a decider. */
  readonly store: StateStore | null;
  /** Whether this process runs a front or a decider. */
  readonly answersCalls: boolean;
};

const besideBundle = (file: string): string => fileURLToPath(new URL(file, import.meta.url));

/** Starts one service. Its code is imported here, so that a process loads only the services that it runs. */
export async function startService(service: BackgroundService, parts: ServiceParts): Promise<Membership> {
  const { config, log, codecs, keyring, sealer, metrics, store, answersCalls } = parts;
  const logger = parts.logger.child({ service });
  const shared = { log, codecs, sealer, logger, registry: metrics.registry };
  const setup = { keyring, registryUrl: config.registryUrl, topicPrefix: config.layout.topicPrefix };
  switch (service) {
    case "decider":
      if (!store) throw new Error("a decider needs a state store");
      return (await import("@headgate/decider")).startDecider({ ...shared, store, settings: config.decider });
    case "recorder": {
      const { startRecorder } = await import("@headgate/recorder");
      return startRecorder({ ...shared, workerFile: besideBundle("scan-worker.js") });
    }
    case "approvals":
      return (await import("@headgate/approvals")).startApprovals({ ...shared, ...config.approvals });
    case "replay": {
      const { startReplay } = await import("@headgate/replay-service");
      return startReplay({ log, codecs, sealer, logger, setup, workerFile: besideBundle("replay-worker.js") });
    }
    case "sinks": {
      const { startSinks } = await import("@headgate/sinks");
      const workerFile = besideBundle("sinks-worker.js");
      const options = { ...setup, log, logger, workerFile, hasLowPriority: answersCalls, settings: config.sinks };
      const sinks = await startSinks(options);
      metrics.addThread(service, () => sinks.metrics());
      return sinks;
    }
  }
}
