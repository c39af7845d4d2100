import { fileURLToPath } from "node:url";
import type { StateStore } from "@headgate/decider";
import type { Log, Membership } from "@headgate/log";
import type { Codecs } from "@headgate/schemas";
import type { Keyring, Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { Service } from "../commands/serve.ts";
import type { Config } from "./config.ts";
import type { ProcessMetrics } from "./metrics/process-metrics.ts";

/** A service that works on partitions, which it shares with the others of its kind. */
export type Member = Exclude<Service, "front">;

export type MemberParts = {
  readonly config: Config;
  readonly log: Log;
  readonly codecs: Codecs;
  readonly keyring: Keyring;
  readonly sealer: Sealer;
  readonly metrics: ProcessMetrics;
  readonly logger: Logger;
  /** Null unless this process runs a decider. */
  readonly store: StateStore | null;
  /** Whether this process runs a front or a decider. */
  readonly answersCalls: boolean;
};

const beside = (file: string): string => fileURLToPath(new URL(file, import.meta.url));

/** A process loads the code of its own services only. */
export async function startMember(service: Member, parts: MemberParts): Promise<Membership> {
  const { config, log, codecs, keyring, sealer, metrics, store, answersCalls } = parts;
  const logger = parts.logger.child({ service });
  const shared = { log, codecs, sealer, logger, registry: metrics.registry };
  const setup = { keyring, registryUrl: config.registryUrl, topicPrefix: config.layout.topicPrefix };
  switch (service) {
    case "decider":
      if (!store) throw new Error("a decider needs a state store");
      return (await import("@headgate/decider")).startDecider({ ...shared, store, settings: config.decider });
    case "recorder":
      return (await import("@headgate/recorder")).startRecorder({ ...shared, workerFile: beside("scan-worker.js") });
    case "approvals":
      return (await import("@headgate/approvals")).startApprovals({ ...shared, ...config.approvals });
    case "replay": {
      const { startReplay } = await import("@headgate/replay-service");
      return startReplay({ log, codecs, sealer, logger, setup, workerFile: beside("replay-worker.js") });
    }
    case "sinks": {
      const { startSinks } = await import("@headgate/sinks");
      const workerFile = beside("sinks-worker.js");
      const sinks = await startSinks({
        ...setup,
        log,
        logger,
        workerFile,
        givesWay: answersCalls,
        settings: config.sinks,
      });
      metrics.addThread(service, () => sinks.metrics());
      return sinks;
    }
  }
}
