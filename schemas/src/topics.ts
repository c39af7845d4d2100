/** The list of topics, with their partitioning and retention. docs/architecture.md says what each holds. */

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** How a topic is partitioned and how long it keeps records. */
export type TopicSpec = {
  /** `tenant` topics share one partition count, so partition n of each holds the same tenants. */
  readonly partitionedBy: "tenant" | "session" | "nothing";
  readonly kept: { readonly forMs: number } | "compacted";
};

export const topics = {
  "tool-events": { partitionedBy: "tenant", kept: { forMs: 90 * DAY_MS } },
  "tool-outputs": { partitionedBy: "session", kept: { forMs: DAY_MS } },
  decisions: { partitionedBy: "tenant", kept: { forMs: 90 * DAY_MS } },
  lineage: { partitionedBy: "tenant", kept: "compacted" },
  control: { partitionedBy: "tenant", kept: "compacted" },
  approvals: { partitionedBy: "tenant", kept: "compacted" },
  queries: { partitionedBy: "tenant", kept: { forMs: HOUR_MS } },
  replies: { partitionedBy: "nothing", kept: { forMs: HOUR_MS } },
  deliveries: { partitionedBy: "tenant", kept: "compacted" },
  "audit-checkpoints": { partitionedBy: "tenant", kept: { forMs: 90 * DAY_MS } },
  asim: { partitionedBy: "tenant", kept: { forMs: 7 * DAY_MS } },
  ocsf: { partitionedBy: "tenant", kept: { forMs: 7 * DAY_MS } },
  "dead-letters": { partitionedBy: "nothing", kept: { forMs: 14 * DAY_MS } },
} as const satisfies Record<string, TopicSpec>;

export type Topic = keyof typeof topics;

export function isTopic(name: string): name is Topic {
  return Object.hasOwn(topics, name);
}

export const TOPICS: readonly Topic[] = Object.keys(topics).filter(isTopic);

/** The topics whose values are plain JSON, for SIEMs that read Kafka. */
export const SIEM_TOPICS = ["asim", "ocsf"] as const satisfies Topic[];
export type SiemTopic = (typeof SIEM_TOPICS)[number];

export type AvroTopic = Exclude<Topic, SiemTopic>;
export const AVRO_TOPICS = TOPICS.filter((topic): topic is AvroTopic => !SIEM_TOPICS.some((each) => each === topic));

/** From this size, an output has a queue of its own in a front and a thread of its own in a recorder. */
export const LARGE_OUTPUT_BYTES = 256 * 1024;

/** The record key of a tenant's events and decisions. The 0 leaves room to split a large tenant over several keys. */
export function tenantKey(tenant: string): string {
  return `${tenant}/0`;
}
