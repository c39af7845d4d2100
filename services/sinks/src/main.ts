import { MessageChannel } from "node:worker_threads";
import { connect } from "@headgate/event-store";
import type { Claim, Log, Membership } from "@headgate/log";
import { TOPICS } from "@headgate/schemas";
import type { Logger } from "pino";
import { Piscina } from "piscina";
import { lend } from "./holding.ts";
import type { ThreadSetup } from "./protocol.ts";

export type { SinksSettings } from "./protocol.ts";

export type SinksParts = Omit<ThreadSetup, "partitionCounts" | "decisionsKeptMs" | "logLevel"> & {
  readonly log: Log;
  readonly logger: Logger;
  /** The path of thread/worker.ts as JavaScript. */
  readonly workerFile: string;
  /** For a process that also answers calls. Elsewhere a low priority would only let a busy host starve the audit. */
  readonly givesWay: boolean;
};

export type RunningSinks = Membership & {
  /** In Prometheus's text format. */
  metrics(): Promise<string>;
};

/** If the thread dies, each claim's work fails and is started again, on a new one. */
export async function startSinks({ log, logger, workerFile, givesWay, ...setup }: SinksParts): Promise<RunningSinks> {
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
    niceIncrement: givesWay ? 10 : 0,
    // Past the first, only the thread ends, and not the process. The second is half the default, to save memory.
    resourceLimits: { maxOldGenerationSizeMb: 2048, maxYoungGenerationSizeMb: 24 },
  });
  thread.on("error", (err) => logger.error({ err }, "the thread failed"));

  async function serve(claim: Claim): Promise<void> {
    const { port1: ours, port2: port } = new MessageChannel();
    const { holding, end } = lend(log, claim);
    connect(ours, holding);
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
