import type { Topics } from "@headgate/event-store";
import { Appender, type Log, type Membership } from "@headgate/log";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { createMetrics } from "./metrics.ts";
import { recordPartition } from "./recording.ts";
import { startScanners } from "./scanners.ts";

export type RecorderParts = Topics<Log> & {
  readonly sealer: Sealer;
  readonly registry: Registry;
  readonly logger: Logger;
  /** The path of scan-worker.ts as JavaScript. */
  readonly workerFile: string;
};

export async function startRecorder(parts: RecorderParts): Promise<Membership> {
  const recorder = {
    ...parts,
    appender: new Appender(parts.log),
    scanners: startScanners(parts.workerFile, parts.logger),
    metrics: createMetrics(parts.registry),
  };
  const membership = await parts.log.join("recorders", "tool-outputs", (claim) => recordPartition(recorder, claim));
  return {
    async leave() {
      await membership.leave();
      recorder.appender.close();
      await recorder.scanners.close();
    },
  };
}
