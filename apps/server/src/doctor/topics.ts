/** Doctor's checks of the Kafka topics: their presence, settings, partitions and retention. */

import {
  type FoundTopic,
  findWrongSettings,
  grownTopics,
  type KafkaInspection,
  lostTopics,
  RESTORE_LOG_ADVICE,
  settingsFor,
} from "@headgate/log";
import type { Config } from "../config/config.ts";
import { abbreviateList, type Finding, fail, orOk, skip, warn } from "./finding.ts";
import { checkReplication } from "./replication.ts";
import { namesOf, type ResetCommand, resetCommandFor } from "./topic-fixes.ts";

export function checkTopics(kafka: KafkaInspection, config: Config): Finding[] {
  const reset = resetCommandFor(config);
  const { found } = kafka;
  const allThere = `all ${found.length} are there, and set as they must be`;
  const presence = orOk(checkPresence(kafka, reset), "topics", allThere);
  if (found.length === 0) return presence;
  const retention = found.flatMap((topic) => checkRetention(topic, reset));
  return [
    ...presence,
    ...orOk(checkPartitions(kafka, config), "partitions", `tenants are spread over ${kafka.tenantPartitions}`),
    ...orOk(retention, "retention", "no topic drops records early"),
    ...orOk(checkReplication(kafka, reset), "replication", "each partition has 3 or more replicas, all in sync"),
  ];
}

function checkPresence(kafka: KafkaInspection, reset: ResetCommand): Finding[] {
  const { found, missing } = kafka;
  const findings = found.flatMap((topic) =>
    findWrongSettings(topic.spec, topic.settings).map(({ setting, needed }) =>
      fail("topics", `${has(topic, setting)}, and needs ${needed}`, reset([topic], setting)),
    ),
  );
  if (missing.length === 0) return findings;
  const lost = lostTopics(kafka);
  if (lost.length > 0) {
    const deleted = `deleted, with the state that was there: ${abbreviateList(lost)}`;
    return [fail("topics", deleted, RESTORE_LOG_ADVICE), ...findings];
  }
  const fix = "Check HEADGATE_TOPIC_PREFIX. If it is right, a start creates them.";
  return [warn("topics", `missing: ${abbreviateList(missing.map(({ name }) => name))}`, fix), ...findings];
}

function checkPartitions({ found, tenantPartitions: count }: KafkaInspection, config: Config): Finding[] {
  if (count === null) return [skip("partitions", "their count cannot be read", "Mend the replication first")];
  if (typeof count !== "number") {
    const fix = "Grow a topic that has too few: kafka-topics.sh --alter --topic NAME --partitions COUNT";
    return [fail("partitions", count.problem, `${fix}. If all were grown, set HEADGATE_PARTITIONS to what they had.`)];
  }
  const findings: Finding[] = [];
  const grown = grownTopics(found, count);
  if (grown.length > 0) {
    const fix = "They do no harm while the layout topic is kept. To use more, start a new log under another prefix.";
    findings.push(warn("partitions", `${namesOf(grown)}: partitions beyond the first ${count} go unused`, fix));
  }
  if ((config.partitionsAskedFor ?? count) !== count) {
    const found = `HEADGATE_PARTITIONS is ${config.partitionsAskedFor}, and this log keeps its ${count}`;
    findings.push(warn("partitions", found, `Set HEADGATE_PARTITIONS=${count}`));
  }
  return findings;
}

function checkRetention(topic: FoundTopic, reset: ResetCommand): Finding[] {
  const { spec, settings } = topic;
  const wanted = settingsFor(spec, 1);
  const isShort = (setting: string) =>
    settings[setting] !== "-1" && Number(settings[setting]) < Number(wanted[setting]);
  const finding = (level: typeof warn, setting: string, harm: string) =>
    level("retention", `${has(topic, setting)}: ${harm}`, reset([topic], setting));
  if (spec.kept === "compacted") {
    const short = ["min.compaction.lag.ms", "delete.retention.ms"].filter(isShort);
    return short.map((setting) => finding(fail, setting, "compaction may remove what a rebuild has yet to read"));
  }
  const findings: Finding[] = [];
  if (isShort("retention.ms")) findings.push(finding(warn, "retention.ms", "records go sooner than the manual says"));
  if (settings["retention.bytes"] !== "-1") {
    findings.push(finding(warn, "retention.bytes", "a busy day may push out records that are still needed"));
  }
  return findings;
}

function has({ name, settings }: FoundTopic, setting: string): string {
  return `${name} has ${setting}=${settings[setting]}`;
}
