/** The Kafka settings that Headgate creates its topics with, and those that it insists on. */

import type { TopicSpec } from "@headgate/schemas";
import { APPEND_BYTES_MAX, TOMBSTONE_KEPT_MS } from "../port.ts";

const HOUR_MS = 3_600_000;

/**
 * A topic's limit on one batch. It leaves room for the framing of each record, which APPEND_BYTES_MAX does not count.
 */
const MESSAGE_BYTES_MAX = 2 * APPEND_BYTES_MAX;

export type Settings = Readonly<Record<string, string>>;

/** The settings with which a topic is created. */
export function settingsFor({ kept }: TopicSpec, replicationFactor: number): Settings {
  const always = {
    "message.timestamp.type": "LogAppendTime",
    "max.message.bytes": String(MESSAGE_BYTES_MAX),
    "min.insync.replicas": replicationFactor >= 3 ? "2" : "1",
    // An unclean election would reuse offsets that were already acknowledged.
    "unclean.leader.election.enable": "false",
  };
  // Kafka cleans only closed segments, and by default keeps one open for a week or a gigabyte.
  if (kept !== "compacted") {
    return {
      ...always,
      "cleanup.policy": "delete",
      "retention.ms": String(kept.forMs),
      "retention.bytes": "-1",
      "segment.ms": String(Math.min(Math.ceil(kept.forMs / 8), 24 * HOUR_MS)),
    };
  }
  return {
    ...always,
    "cleanup.policy": "compact",
    "segment.ms": String(6 * HOUR_MS),
    "segment.bytes": String(2 * MESSAGE_BYTES_MAX),
    "delete.retention.ms": String(TOMBSTONE_KEPT_MS),
    // Records past a reader's `until` must not displace those before it while it reads.
    "min.compaction.lag.ms": String(HOUR_MS),
  };
}

/** How long every record is sure to be kept. A limit on the topic's size can take a record at any age. */
export function retentionMsOf(settings: Settings): number {
  if (settings["retention.bytes"] !== "-1") return 0;
  const keptMs = Number(settings["retention.ms"] ?? 0);
  return keptMs < 0 ? Number.POSITIVE_INFINITY : keptMs;
}

export type WrongSetting = { readonly setting: string; readonly needed: string };

/**
 * Lists the settings that make an existing topic unusable. Retention and replication are not checked, since an operator
 * may change them.
 */
export function findWrongSettings(spec: TopicSpec, settings: Settings): WrongSetting[] {
  const wrong: WrongSetting[] = [];
  const need = (setting: string, needed: string): void => void wrong.push({ setting, needed });
  if (spec.partitionedBy === "tenant" && settings["message.timestamp.type"] !== "LogAppendTime") {
    need("message.timestamp.type", "LogAppendTime");
  }
  const policy = spec.kept === "compacted" ? "compact" : "delete";
  if (settings["cleanup.policy"] !== policy) need("cleanup.policy", policy);
  if (Number(settings["max.message.bytes"]) <= APPEND_BYTES_MAX) {
    need("max.message.bytes", `more than ${APPEND_BYTES_MAX}`);
  }
  return wrong;
}
