/**
 * Starts the sinks service. The main thread only owns the log and the consumer group. All the work runs on a worker
 * thread, so that it never delays a decision: see partition.ts.
 */

import { MessageChannel } from "node:worker_threads";
import { connectThread } from "@headgate/common/thread-rpc";
import type { Claim, Log, Membership } from "@headgate/log";
import { TOPICS } from "@headgate/schemas";
import type { Logger } from "pino";
import { Piscina } from "piscina";
import { serveLog } from "./thread/log-rpc.ts";
import type { ThreadSetup } from "./thread/worker.ts";

export type { SinksSettings } from "./service-context.ts";

/** What the service needs in order to start. */
export type SinksParts = Omit<ThreadSetup, "partitionCounts" | "decisionsKeptMs" | "logLevel"> & {
  readonly log: Log;
  readonly logger: Logger;
  /** The path of thread/worker.ts as JavaScript. */
  readonly workerFile: string;
  /**
   * Whether the thread runs at a low priority. Set it in a process that also answers calls. Elsewhere it would only let
   * a busy host starve the audit.
   */
  readonly hasLowPriority: boolean;
};

/** A handle on the running service. */
export type RunningSinks = Membership & {
  /** Returns the worker thread's metrics in Prometheus's text format. */
  metrics(): Promise<string>;
};

/**
 * Starts the worker thread and joins the group. If the thread dies, the work on each partition fails and is restarted
 * on a new thread.
 */
export async function startSinks({
  log,
  logger,
  workerFile,
  hasLowPriority,
  ...setup
}: SinksParts): Promise<RunningSinks> {
  const partitionCounts = new Map(TOPICS.map((topic) => [topic, log.partitionCount(topic)]));
  const decisionsKeptMs = log.retentionMs("decisions");
  const thread = new Piscina({
    filename: workerFile,
    workerData: { ...setup, partitionCounts, decisionsKeptMs, logLevel: logger.level } satisfies ThreadSetup,
    minThreads: 1,
    maxThreads: 1,
    concurrentTasksPerWorker: 2 ** 20,
    // Waiting on atomics would block the thread's event loop.
    atomics: "disabled",
    niceIncrement: hasLowPriority ? 10 : 0,
    // Exceeding the first limit ends only the thread, not the process. The second is half the default, to save memory.
    resourceLimits: { maxOldGenerationSizeMb: 2048, maxYoungGenerationSizeMb: 24 },
  });
  thread.on("error", (err) => logger.error({ err }, "the thread failed"));

  async function serve(claim: Claim): Promise<void> {
    const { port1: ours, port2: port } = new MessageChannel();
    const { rpc, end } = serveLog(log, claim);
    connectThread(ours, rpc);
    try {
      await thread.run({ partition: claim.partition, port }, { transferList: [port] });
    } finally {
      await end();
      ours.close();
    }
  }

  const membership = await log.join("sinks", "queries", serve).catch(async (error) => {
    await thread.destroy();
    throw error;
  });
  return {
    metrics: () => thread.run(null, { name: "metrics" }),
    async leave() {
      await membership.leave();
      await thread.destroy();
    },
  };
}
