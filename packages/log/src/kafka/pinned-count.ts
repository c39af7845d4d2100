/**
 * A tenant's state is in the partition that its key hashes to, so the count that it is hashed by must never change.
 * Kafka lets anyone add partitions, and remove none. The count is therefore kept in the log, and any beyond it go unused.
 */
import { randomUUID } from "node:crypto";
import { type TopicSpec, tenantKey } from "@headgate/schemas";
import type { StoredRecord } from "../port.ts";
import { listBounds } from "./bounds.ts";
import type { Cluster, KafkaPartition } from "./cluster.ts";
import { fetchFrom } from "./fetch.ts";
import { partitionOf } from "./partitioner.ts";
import { produce } from "./produce.ts";
import { decodeRecordSet } from "./record-set.ts";

/** It is this package's own, so it is not in the topic list. */
export const LAYOUT_TOPIC = "layout";
export const LAYOUT_SPEC: TopicSpec = { partitionedBy: "nothing", kept: "compacted" };

const KEY_PREFIX = "tenant-partitions ";

/** The first record rules, so processes that race to write one agree. */
export async function readPinnedCount(cluster: Cluster, topicPrefix: string): Promise<number | null> {
  for await (const { key, value } of recordsOf(cluster, { topic: topicPrefix + LAYOUT_TOPIC, partition: 0 })) {
    if (key.startsWith(KEY_PREFIX) && /^[1-9]\d*$/.test(String(value))) return Number(String(value));
  }
  return null;
}

/** Gives the count that then rules. */
export async function pinCount(cluster: Cluster, topicPrefix: string, count: number): Promise<number | null> {
  const to = { topic: topicPrefix + LAYOUT_TOPIC, partition: 0 };
  // With a key of its own, compaction never lets a later record displace the first.
  const record = { key: KEY_PREFIX + randomUUID(), value: Buffer.from(String(count)) };
  const leader = cluster.leaderRoute(to);
  await produce(leader, to, [record], cluster.closed).finally(() => leader.close());
  return readPinnedCount(cluster, topicPrefix);
}

/** For a log with no pinned count: the first of the candidates that leads to where each tenant is stored, or null. */
export async function inferCount(
  cluster: Cluster,
  topicPrefix: string,
  partitions: number,
  candidates: readonly number[],
): Promise<number | null> {
  const homes = new Map<string, number>();
  for (let partition = 0; partition < partitions; partition++) {
    for await (const { key } of recordsOf(cluster, { topic: `${topicPrefix}control`, partition })) {
      const tenant = /^([^/]+)\/Tenant\//.exec(key)?.[1];
      if (tenant !== undefined) homes.set(tenant, partition);
    }
  }
  const fits = (count: number) => [...homes].every(([tenant, home]) => partitionOf(tenantKey(tenant), count) === home);
  return candidates.find(fits) ?? null;
}

async function* recordsOf(cluster: Cluster, at: KafkaPartition): AsyncGenerator<StoredRecord> {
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
