/** Starts the worker threads, and leases them out for jobs, shadows and exports. */

import { MessageChannel } from "node:worker_threads";
import { connectThread } from "@headgate/common/thread-rpc";
import type { Logger } from "pino";
import { Piscina } from "piscina";
import type { PartitionContext, Threads } from "./context.ts";
import { openHistoryReader } from "./history-reader.ts";
import { limits } from "./limits.ts";
import type { HistoryReader, ReplayWorker, ThreadSetup } from "./protocol.ts";

const IDLE_MS = 30_000;

/**
 * Makes the pools. Threads start when needed, and run at a lower priority than whatever answers calls on this machine.
 */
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

/** The use of a thread for one tenant's history. */
export type WorkerLease = {
  readonly worker: ReplayWorker;
  /** Ends the lease. Pending calls reject, and the thread is free again. */
  end(): void;
};

/** Leases a thread to work on one tenant's history, until `end` is called or the partition is lost. */
export function leaseWorker(
  context: PartitionContext,
  pool: keyof Threads,
  tenant: string,
  noteProgress: HistoryReader["noteProgress"] = async () => {},
): WorkerLease {
  context.signal.throwIfAborted();
  const ending = new AbortController();
  const { port1: ours, port2: port } = new MessageChannel();
  const worker = connectThread<ReplayWorker, HistoryReader>(ours, {
    ...openHistoryReader(context, tenant, ending.signal),
    noteProgress,
  });
  const endWith = (error: Error): void => {
    context.signal.removeEventListener("abort", end);
    ending.abort(error);
    worker.$close(error);
    ours.close();
  };
  const end = (): void => endWith(new Error("the work was ended"));
  context.signal.addEventListener("abort", end);
  context.threads[pool].run({ tenant, port }, { transferList: [port] }).then(end, endWith);
  return { worker, end };
}
