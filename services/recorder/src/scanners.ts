/** The pools of worker threads on which outputs are scanned. */
import { LARGE_OUTPUT_BYTES } from "@headgate/schemas";
import type { Logger } from "pino";
import { Piscina } from "piscina";
import type { ScanResult, ScanTask } from "./scan-worker.ts";

const IDLE_MS = 30_000;

export type Scanners = { scan(task: ScanTask): Promise<ScanResult>; close(): Promise<void> };

/** Scans run off the event loop, and large outputs have a thread of their own, so small ones never queue behind them. */
export function startScanners(workerFile: string, logger: Logger): Scanners {
  const small = new Piscina<ScanTask, ScanResult>({ filename: workerFile, minThreads: 1, maxThreads: 1 });
  const large = new Piscina<ScanTask, ScanResult>({
    filename: workerFile,
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: IDLE_MS,
  });
  // With no listener, a thread that fails between scans would end the process.
  for (const pool of [small, large]) pool.on("error", (err) => logger.error({ err }, "a scanning thread failed"));
  return {
    scan: (task) => (task.json.length < LARGE_OUTPUT_BYTES ? small : large).run(task),
    async close() {
      await Promise.all([small.destroy(), large.destroy()]);
    },
  };
}
