import { TOPICS, type TopicSpec, topics } from "@headgate/schemas";
import type { Metadata } from "kafkajs/src/protocol/requests/index.js";
import type { Cluster } from "./cluster.ts";
import { describeDenials, findDenials } from "./permissions.ts";
import { inferCount, LAYOUT_SPEC, LAYOUT_TOPIC, readPinnedCount } from "./pinned-count.ts";
import { api, checkCode, ErrorCode } from "./protocol.ts";
import type { Settings } from "./topic-settings.ts";

const TOPIC_RESOURCE = 2;

/** A fault that time will not cure. */
export class Unfit extends Error {}

/** The name is Kafka's, prefix included. */
export type WantedTopic = { readonly name: string; readonly spec: TopicSpec };

export type FoundTopic = WantedTopic & {
  readonly partitions: Metadata["topicMetadata"][number]["partitionMetadata"];
  readonly settings: Settings;
};

export type Survey = {
  readonly metadata: Metadata;
  readonly found: readonly FoundTopic[];
  readonly missing: readonly WantedTopic[];
  readonly pinnedCount: number | null;
};

export function wantedTopics(topicPrefix: string): WantedTopic[] {
  const listed = TOPICS.map((topic) => ({ name: topicPrefix + topic, spec: topics[topic] }));
  return [...listed, { name: topicPrefix + LAYOUT_TOPIC, spec: LAYOUT_SPEC }];
}

/** What Kafka has of our topics. It changes nothing. While `layout` has no leader, the pinned count is not known. */
export async function survey(cluster: Cluster, topicPrefix: string): Promise<Survey> {
  const wanted = wantedTopics(topicPrefix);
  const names = wanted.map(({ name }) => name);
  const metadata = await cluster.metadata(names);
  const denials = await findDenials(cluster, names);
  if (denials.length > 0) throw new Unfit(describeDenials(denials));
  const present = wanted.flatMap((topic) => {
    const told = metadata.topicMetadata.find((candidate) => candidate.topic === topic.name);
    if (told === undefined || told.topicErrorCode === ErrorCode.unknownTopicOrPartition) return [];
    checkCode(told.topicErrorCode);
    return [{ ...topic, partitions: told.partitionMetadata }];
  });
  const has = (name: string): boolean => present.some((topic) => topic.name === name);
  const resources = present.map(({ name }) => ({ type: TOPIC_RESOURCE, name }));
  const described = present.length > 0 ? (await cluster.ask(api.describeConfigs({ resources }))).resources : [];
  const found = present.map((topic) => {
    const entries = described.find(({ resourceName }) => resourceName === topic.name)?.configEntries ?? [];
    return { ...topic, settings: Object.fromEntries(entries.map((each) => [each.configName, each.configValue ?? ""])) };
  });
  const layout = found.find(({ spec }) => spec === LAYOUT_SPEC);
  const pinnedCount = layout && isLed(layout) ? await readPinnedCount(cluster, topicPrefix) : null;
  return { metadata, found, missing: wanted.filter(({ name }) => !has(name)), pinnedCount };
}

export function isLed({ partitions }: FoundTopic): boolean {
  return partitions.every(({ leader }) => leader >= 0);
}

/** Whether the count can be told: from `layout`, or if that is missing, from the tenants in `control`. */
export function canTellCount({ found, pinnedCount }: Survey): boolean {
  return pinnedCount !== null || found.every(isLed);
}

/** What the deciders' state is made from. A count is pinned only once they are all there. */
const STATE_TOPICS = ["tool-events", "decisions", "lineage", "control", "approvals"] as const;

export const RESTORE_LOG = "Restore the log from a backup, or start a new one under another HEADGATE_TOPIC_PREFIX";

/** The names of the topics of state that this log once had. To make them again, empty, would hide the loss. */
export function lostTopics({ missing, pinnedCount }: Survey): string[] {
  if (pinnedCount === null) return [];
  return missing.filter(({ spec }) => STATE_TOPICS.some((topic) => topics[topic] === spec)).map(({ name }) => name);
}

export function byTenant({ found }: Survey): FoundTopic[] {
  return found.filter(({ spec }) => spec.partitionedBy === "tenant");
}

/** The count that tenants are hashed by. `configured` counts only where the log does not say. */
export async function tenantCount(
  cluster: Cluster,
  surveyed: Survey,
  { topicPrefix, partitions: configured }: { readonly topicPrefix: string; readonly partitions: number },
): Promise<number> {
  const existing = byTenant(surveyed);
  const list = (some: FoundTopic[]) =>
    some.map(({ name, partitions }) => `${name} has ${partitions.length}`).join(", ");
  const { pinnedCount } = surveyed;
  if (pinnedCount !== null) {
    const short = existing.filter(({ partitions }) => partitions.length < pinnedCount);
    if (short.length === 0) return pinnedCount;
    throw new Unfit(`tenants are spread over ${pinnedCount} partitions, but ${list(short)}`);
  }

  const [actual = configured, ...others] = new Set(existing.map(({ partitions }) => partitions.length));
  if (others.length > 0) {
    throw new Unfit(`the topics partitioned by tenant need the same number of partitions, but ${list(existing)}`);
  }
  if (!existing.some(({ name }) => name === `${topicPrefix}control`)) return actual;
  const inferred = await inferCount(cluster, topicPrefix, actual, [actual, Math.min(configured, actual)]);
  if (inferred !== null) return inferred;
  throw new Unfit(
    `the topics have ${actual} partitions, and had fewer when tenants were stored: set HEADGATE_PARTITIONS to that number`,
  );
}
