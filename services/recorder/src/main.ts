/** The recorder service. It reads tool outputs from the log, scans them, and appends what it found as events. */
import type { Topics } from "@headgate/event-store";
import { Appender, type Log, type Membership } from "@headgate/log";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { createMetrics } from "./metrics.ts";
import { recordPartition } from "./recording.ts";
import { startScanners } from "./scanners.ts";

/** What the recorder needs in order to run. */
export type RecorderParts = Topics<Log> & {
  readonly sealer: Sealer;
  readonly registry: Registry;
  readonly logger: Logger;
  /** The path of scan-worker.ts as JavaScript. */
  readonly workerFile: string;
};

/** Joins the recorders' consumer group, and scans the partitions that it is given until it leaves. */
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
