/**
 * Pins the number of partitions that tenants are hashed over. A tenant's state is in the partition that its key hashes
 * to, so that number must never change. But Kafka lets anyone add partitions, and nobody remove them. So the number is
 * stored in the log, and any partitions beyond it go unused.
 */
import { randomUUID } from "node:crypto";
import { type TopicSpec, tenantKey } from "@headgate/schemas";
import type { StoredRecord } from "../port.ts";
import type { Cluster, KafkaPartition } from "./cluster.ts";
import { fetchFrom, listBounds } from "./fetch.ts";
import { partitionOf } from "./partitioner.ts";
import { produce } from "./produce.ts";
import { decodeRecordSet } from "./record-set.ts";

/** The topic that stores the number. Only this package uses it, so it is not in the shared topic list. */
export const LAYOUT_TOPIC = "layout";
export const LAYOUT_SPEC: TopicSpec = { partitionedBy: "nothing", kept: "compacted" };

const KEY_PREFIX = "tenant-partitions ";

/**
 * Reads the pinned number, or null if there is none. The first record wins, so processes that race to write one agree.
 */
export async function readPinnedCount(cluster: Cluster, topicPrefix: string): Promise<number | null> {
  for await (const { key, value } of readRecords(cluster, { topic: topicPrefix + LAYOUT_TOPIC, partition: 0 })) {
    if (key.startsWith(KEY_PREFIX) && /^[1-9]\d*$/.test(String(value))) return Number(String(value));
  }
  return null;
}

/** Tries to pin a number, and gives the one that is then pinned, which may be another process's. */
export async function pinCount(cluster: Cluster, topicPrefix: string, count: number): Promise<number | null> {
  const to = { topic: topicPrefix + LAYOUT_TOPIC, partition: 0 };
  // Each record has a unique key, so that compaction never lets a later record displace the first.
  const record = { key: KEY_PREFIX + randomUUID(), value: Buffer.from(String(count)) };
  const leader = cluster.leaderRoute(to);
  await produce(leader, to, [record], cluster.closed).finally(() => leader.close());
  return readPinnedCount(cluster, topicPrefix);
}

/**
 * Works out the number for a log whose `layout` topic is missing. It gives the first candidate under which every tenant
 * hashes to the partition where it is stored, or null.
 */
export async function inferCount(
  cluster: Cluster,
  topicPrefix: string,
  partitions: number,
  candidates: readonly number[],
): Promise<number | null> {
  const tenantPartitions = new Map<string, number>();
  for (let partition = 0; partition < partitions; partition++) {
    for await (const { key } of readRecords(cluster, { topic: `${topicPrefix}control`, partition })) {
      const tenant = /^([^/]+)\/Tenant\//.exec(key)?.[1];
      if (tenant !== undefined) tenantPartitions.set(tenant, partition);
    }
  }
  const fits = (count: number) =>
    [...tenantPartitions].every(([tenant, stored]) => partitionOf(tenantKey(tenant), count) === stored);
  return candidates.find(fits) ?? null;
}

async function* readRecords(cluster: Cluster, at: KafkaPartition): AsyncGenerator<StoredRecord> {
  const leader = cluster.leaderRoute(at);
  try {
    const { start, end } = await listBounds(leader, at);
    for (let offset = start; offset < end; ) {
      const { records, nextOffset } = decodeRecordSet(await fetchFrom(leader, at, offset), offset);
      yield* records;
      offset = nextOffset;
    }
  } finally {
    leader.close();
  }
}
