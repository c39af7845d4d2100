import type { Logger } from "pino";
import { Piscina } from "piscina";
import { limits } from "./limits.ts";
import type { Task, ThreadSetup } from "./protocol.ts";

const IDLE_MS = 30_000;

/** Jobs have a thread each. Shadows and exports take turns on one more. */
export type Threads = { readonly jobs: Piscina<Task, void>; readonly shared: Piscina<Task, void> };

/** They start when needed, and run at a lower priority than whatever answers calls on this machine. */
export function startThreads(filename: string, workerData: ThreadSetup, logger: Logger): Threads {
  // Waiting on atomics would block a thread's event loop, on which its pages arrive.
  const common = { filename, workerData, minThreads: 0, idleTimeout: IDLE_MS, atomics: "disabled" } as const;
  const threads = {
    jobs: new Piscina({ ...common, maxThreads: limits.jobsAtOnceMax, niceIncrement: 10 }),
    shared: new Piscina({ ...common, maxThreads: 1, concurrentTasksPerWorker: 2 ** 20, niceIncrement: 5 }),
  };
  // With no listener, a thread that fails between tasks would end the process.
  for (const pool of Object.values(threads)) pool.on("error", (err) => logger.error({ err }, "a thread failed"));
  return threads;
}
