import type { Topics } from "@headgate/history";
import { Appender, type Log, type Membership } from "@headgate/log";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import { recordPartition } from "./recording.ts";
import { startScanners } from "./scanners.ts";

export type RecorderParts = Topics<Log> & {
  readonly sealer: Sealer;
  readonly logger: Logger;
  /** The path of scan-worker.ts as JavaScript. */
  readonly workerFile: string;
};

export async function startRecorder(parts: RecorderParts): Promise<Membership> {
  const recorder = { ...parts, appender: new Appender(parts.log), scanners: startScanners(parts.workerFile) };
  const membership = await parts.log.join("recorders", "tool-outputs", (claim) => recordPartition(recorder, claim));
  return {
    async leave() {
      await membership.leave();
      recorder.appender.close();
      await recorder.scanners.close();
    },
  };
}
