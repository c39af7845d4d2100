/**
 * Describes Headgate's topics as they are in Kafka, and draws conclusions from that. Opening a log and `doctor` both
 * use it.
 */

import { TOPICS, type TopicSpec, topics } from "@headgate/schemas";
import type { Metadata } from "kafkajs/src/protocol/requests/index.js";
import type { Cluster } from "./cluster.ts";
import { describeDenials, findDenials } from "./permissions.ts";
import { inferCount, LAYOUT_SPEC, LAYOUT_TOPIC, readPinnedCount } from "./pinned-count.ts";
import { api, checkCode, ErrorCode } from "./protocol.ts";
import type { Settings } from "./topic-settings.ts";

const TOPIC_RESOURCE = 2;

/** Something is wrong with the topics or their ACLs, and a retry will not cure it. */
export class TopicSetupError extends Error {}

/** A topic that Headgate needs. The name is the one in Kafka, with the prefix. */
export type WantedTopic = { readonly name: string; readonly spec: TopicSpec };

/** A topic that exists, with its partitions and settings. */
export type FoundTopic = WantedTopic & {
  readonly partitions: Metadata["topicMetadata"][number]["partitionMetadata"];
  readonly settings: Settings;
};

/** Which of Headgate's topics exist, and how they are set up. */
export type TopicsDescription = {
  readonly metadata: Metadata;
  readonly found: readonly FoundTopic[];
  readonly missing: readonly WantedTopic[];
  readonly pinnedCount: number | null;
};

function wantedTopics(topicPrefix: string): WantedTopic[] {
  const listed = TOPICS.map((topic) => ({ name: topicPrefix + topic, spec: topics[topic] }));
  return [...listed, { name: topicPrefix + LAYOUT_TOPIC, spec: LAYOUT_SPEC }];
}

/** Describes the topics, and changes nothing. The pinned count is null while `layout` is missing or has no leader. */
export async function describeTopics(cluster: Cluster, topicPrefix: string): Promise<TopicsDescription> {
  const wanted = wantedTopics(topicPrefix);
  const names = wanted.map(({ name }) => name);
  const metadata = await cluster.metadata(names);
  const denials = await findDenials(cluster, names);
  if (denials.length > 0) throw new TopicSetupError(describeDenials(denials));
  const present = wanted.flatMap((topic) => {
    const listed = metadata.topicMetadata.find((candidate) => candidate.topic === topic.name);
    if (listed === undefined || listed.topicErrorCode === ErrorCode.unknownTopicOrPartition) return [];
    checkCode(listed.topicErrorCode);
    return [{ ...topic, partitions: listed.partitionMetadata }];
  });
  const has = (name: string): boolean => present.some((topic) => topic.name === name);
  const resources = present.map(({ name }) => ({ type: TOPIC_RESOURCE, name }));
  const configs = present.length > 0 ? await cluster.sendToAnyBroker(api.describeConfigs({ resources })) : null;
  const found = present.map((topic) => {
    const entries = configs?.resources.find(({ resourceName }) => resourceName === topic.name)?.configEntries ?? [];
    return { ...topic, settings: Object.fromEntries(entries.map((each) => [each.configName, each.configValue ?? ""])) };
  });
  const layout = found.find(({ spec }) => spec === LAYOUT_SPEC);
  const pinnedCount = layout && hasLeaders(layout) ? await readPinnedCount(cluster, topicPrefix) : null;
  return { metadata, found, missing: wanted.filter(({ name }) => !has(name)), pinnedCount };
}

/** Whether every partition of a topic has a leader. */
export function hasLeaders({ partitions }: FoundTopic): boolean {
  return partitions.every(({ leader }) => leader >= 0);
}

/** The topics from which the deciders' state is built. A count is pinned only once they all exist. */
const STATE_TOPICS = ["tool-events", "decisions", "lineage", "control", "approvals"] as const;

/** The topics that are partitioned by tenant, and have more than `count` partitions. The extra ones go unused. */
export function grownTopics(found: readonly FoundTopic[], count: number): FoundTopic[] {
  return found.filter(({ spec, partitions }) => spec.partitionedBy === "tenant" && partitions.length > count);
}

/** What to tell an operator when a topic of state is lost. */
export const RESTORE_LOG_ADVICE =
  "Restore the log from a backup, or start a new one under another HEADGATE_TOPIC_PREFIX";

/**
 * Names the topics of state that this log once had, and that have been deleted. Creating them again, empty, would hide
 * the loss.
 */
export function lostTopics({ missing, pinnedCount }: TopicsDescription): string[] {
  if (pinnedCount === null) return [];
  return missing.filter(({ spec }) => STATE_TOPICS.some((topic) => topics[topic] === spec)).map(({ name }) => name);
}

/**
 * Finds the number of partitions that tenants are hashed over. The configured number is used only if the log does not
 * determine it. The result is null while no number is pinned and some partition has no leader.
 */
export async function findTenantPartitions(
  cluster: Cluster,
  { found, pinnedCount }: TopicsDescription,
  { topicPrefix, partitions: configured }: { readonly topicPrefix: string; readonly partitions: number },
): Promise<number | null> {
  const existing = found.filter(({ spec }) => spec.partitionedBy === "tenant");
  const list = (some: FoundTopic[]) =>
    some.map(({ name, partitions }) => `${name} has ${partitions.length}`).join(", ");
  if (pinnedCount !== null) {
    const short = existing.filter(({ partitions }) => partitions.length < pinnedCount);
    if (short.length === 0) return pinnedCount;
    throw new TopicSetupError(`tenants are spread over ${pinnedCount} partitions, but ${list(short)}`);
  }
  if (!found.every(hasLeaders)) return null;

  const [actual = configured, ...others] = new Set(existing.map(({ partitions }) => partitions.length));
  if (others.length > 0) {
    throw new TopicSetupError(
      `the topics partitioned by tenant need the same number of partitions, but ${list(existing)}`,
    );
  }
  if (!existing.some(({ name }) => name === `${topicPrefix}control`)) return actual;
  const inferred = await inferCount(cluster, topicPrefix, actual, [actual, Math.min(configured, actual)]);
  if (inferred !== null) return inferred;
  throw new TopicSetupError(
    `the topics have ${actual} partitions, and had fewer when tenants were stored: set HEADGATE_PARTITIONS to that number`,
  );
}
