/** The metrics that all services have in common: partitions owned, lag, failures and dead letters. */

import type { Claim, Log } from "@headgate/log";
import type { Topic } from "@headgate/schemas";
import { Counter, Gauge, type Registry } from "prom-client";
import { singleFlight } from "./single-flight.ts";

type Labels = { readonly group: string; readonly partition: number };
type OwnedPartition = { readonly labels: Labels; readonly lag: () => Promise<number | null> };

/**
 * Wraps a log so that it records metrics. Every service joins its group and writes its dead letters through the log, so
 * all are measured alike here.
 */
export function meteredLog(log: Log, registry: Registry): Log {
  const registers = [registry];
  const labelNames = ["group", "partition"] as const;
  const partitionCounts = new Map<string, number>();
  const owned = new Map<AbortSignal, OwnedPartition>();

  new Gauge({
    name: "headgate_partition_held",
    help: "1 if this process holds the partition for its group",
    labelNames,
    registers,
    collect() {
      for (const [group, count] of partitionCounts) {
        for (let partition = 0; partition < count; partition++) this.set({ group, partition }, 0);
      }
      for (const { labels } of owned.values()) this.set(labels, 1);
    },
  });
  new Gauge({
    name: "headgate_partition_lag_records",
    help: "Records of a held partition that its group has yet to finish. Absent while the log does not answer.",
    labelNames,
    registers,
    async collect() {
      const lags = await Promise.all(
        Array.from(owned.values(), async ({ labels, lag }) => [labels, await lag()] as const),
      );
      this.reset();
      for (const [labels, lag] of lags) if (lag !== null) this.set(labels, lag);
    },
  });
  const failures = new Counter({
    name: "headgate_partition_failures_total",
    help: "Times that the work on a partition failed and was started again",
    labelNames: ["group"],
    registers,
  });
  const deadLetters = new Counter({
    name: "headgate_dead_letters_total",
    help: "Records that could not be read or scanned, and went to the dead-letters topic",
    registers,
  });

  /**
   * Starts to measure a claim, unless that is already being done. Work that fails is started again under the same
   * claim.
   */
  function trackClaim(group: string, topic: Topic, claim: Claim): void {
    const { partition, signal } = claim;
    if (owned.has(signal) || signal.aborted) return;
    const lag = singleFlight(async () => {
      const { start, end } = await log.bounds({ topic, partition });
      return Math.max(0, end - Math.max(start, (await claim.committed()) ?? start));
    });
    owned.set(signal, { labels: { group, partition }, lag });
    signal.addEventListener("abort", () => owned.delete(signal));
  }

  return {
    partitionCount: (topic) => log.partitionCount(topic),
    retentionMs: (topic) => log.retentionMs(topic),
    bounds: (of) => log.bounds(of),
    read: (from, options) => log.read(from, options),
    readPacked: (from, options, filter) => log.readPacked(from, options, filter),
    onDiskFull: (listener, signal) => log.onDiskFull?.(listener, signal),
    close: () => log.close(),
    append(to, records) {
      const appended = log.append(to, records);
      if (to.topic !== "dead-letters") return appended;
      return appended.then((offset) => {
        deadLetters.inc(records.length);
        return offset;
      });
    },
    join(group, topic, work) {
      partitionCounts.set(group, log.partitionCount(topic));
      failures.inc({ group }, 0);
      return log.join(group, topic, async (claim) => {
        trackClaim(group, topic, claim);
        try {
          await work(claim);
        } catch (error) {
          if (!claim.signal.aborted) failures.inc({ group });
          throw error;
        }
      });
    },
  };
}
