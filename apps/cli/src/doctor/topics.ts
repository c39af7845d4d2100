import { type FoundTopic, type KafkaInspection, objectionsTo, settingsFor } from "@headgate/log";
import type { Config } from "../serve/config.ts";
import { type Finding, fail, listed, orOk, warn } from "./finding.ts";

/** Gives the command that sets a topic's setting to what Headgate would create it with. */
type Reset = (topics: readonly FoundTopic[], setting: string) => string;

export function checkTopics(kafka: KafkaInspection, config: Config): Finding[] {
  const reset: Reset = (topics, setting) => {
    const [first] = topics;
    const value = first && settingsFor(first.spec, replicasOf(first))[setting];
    const command = (name: string) =>
      `kafka-configs.sh --bootstrap-server ${config.brokers?.[0]} --alter --topic ${name} --add-config ${setting}=${value}`;
    if (first && topics.length === 1) return command(first.name);
    return `for topic in ${topics.map(({ name }) => name).join(" ")}; do ${command("$topic")}; done`;
  };
  const { found } = kafka;
  const presence = orOk(
    checkPresence(kafka, reset),
    "topics",
    `all ${found.length} are there, and set as they must be`,
  );
  if (found.length === 0) return presence;
  const retention = found.flatMap((topic) => checkRetention(topic, reset));
  return [
    ...presence,
    ...orOk(checkPartitions(kafka, config), "partitions", `tenants are spread over ${kafka.tenantPartitions}`),
    ...orOk(retention, "retention", "no topic drops records early"),
    ...orOk(checkReplication(kafka, reset), "replication", "each partition has 3 or more replicas, all in sync"),
  ];
}

function checkPresence({ found, missing }: KafkaInspection, reset: Reset): Finding[] {
  const findings = found.flatMap((topic) =>
    objectionsTo(topic.spec, topic.settings).map(({ setting, needed }) =>
      fail("topics", `${has(topic, setting)}, and needs ${needed}`, reset([topic], setting)),
    ),
  );
  if (missing.length === 0) return findings;
  const mend =
    "Check HEADGATE_TOPIC_PREFIX. A start creates them, but restore one that was deleted from a backup first.";
  return [warn("topics", `missing: ${listed(missing.map(({ name }) => name))}`, mend), ...findings];
}

function checkPartitions({ found, tenantPartitions: count }: KafkaInspection, config: Config): Finding[] {
  if (typeof count !== "number") {
    const mend = "Grow a topic that has too few: kafka-topics.sh --alter --topic NAME --partitions COUNT";
    return [fail("partitions", count.unfit, `${mend}. If all were grown, set HEADGATE_PARTITIONS to what they had.`)];
  }
  const findings: Finding[] = [];
  const grown = found.filter(({ spec, partitions }) => spec.partitionedBy === "tenant" && partitions.length > count);
  if (grown.length > 0) {
    const mend = "They do no harm while the layout topic is kept. To use more, start a new log under another prefix.";
    findings.push(warn("partitions", `${namesOf(grown)}: partitions beyond the first ${count} go unused`, mend));
  }
  if ((config.partitionsAskedFor ?? count) !== count) {
    const found = `HEADGATE_PARTITIONS is ${config.partitionsAskedFor}, and this log keeps its ${count}`;
    findings.push(warn("partitions", found, `Set HEADGATE_PARTITIONS=${count}`));
  }
  return findings;
}

function checkRetention(topic: FoundTopic, reset: Reset): Finding[] {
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

function checkReplication({ found, metadata }: KafkaInspection, reset: Reset): Finding[] {
  const findings: Finding[] = [];
  const note = (level: typeof warn, test: (topic: FoundTopic) => boolean, what: string, mend: string | Mend): void => {
    const topics = found.filter(test);
    if (topics.length === 0) return;
    findings.push(level("replication", `${namesOf(topics)}: ${what}`, typeof mend === "string" ? mend : mend(topics)));
  };
  const minInSync = ({ settings }: FoundTopic) => Number(settings["min.insync.replicas"]);
  const resetMinInSync: Mend = (topics) => reset(topics, "min.insync.replicas");
  const reassign = "give each partition 3 replicas with kafka-reassign-partitions.sh, then set min.insync.replicas=2";
  const revive = "Bring back the brokers that are down, or wait for them to catch up";

  const unclean = "unclean.leader.election.enable";
  note(
    fail,
    ({ settings }) => settings[unclean] === "true",
    `${unclean} can undo answered decisions`,
    (topics) => reset(topics, unclean),
  );
  note(
    warn,
    (topic) => replicasOf(topic) < 3,
    "with under 3 replicas, the loss of a broker may lose answered decisions",
    metadata.brokers.length < 3 ? `Run 3 brokers, ${reassign}` : `Use the brokers that you have: ${reassign}`,
  );
  note(
    fail,
    (topic) => replicasOf(topic) >= 3 && minInSync(topic) < 2,
    "min.insync.replicas=1 lets one broker alone acknowledge a decision",
    resetMinInSync,
  );
  note(
    warn,
    (topic) => replicasOf(topic) > 1 && minInSync(topic) >= replicasOf(topic),
    "min.insync.replicas leaves no broker to spare",
    resetMinInSync,
  );
  const isStuck = (topic: FoundTopic) =>
    topic.partitions.some(
      ({ leader, isr, replicas }) => leader < 0 || isr.length < Math.min(minInSync(topic), replicas.length),
    );
  note(fail, isStuck, "too few replicas are in sync to take an append", revive);
  note(
    warn,
    (topic) => !isStuck(topic) && topic.partitions.some(({ isr, replicas }) => isr.length < replicas.length),
    "a replica is out of sync",
    revive,
  );
  return findings;
}

type Mend = (topics: readonly FoundTopic[]) => string;

function replicasOf({ partitions }: FoundTopic): number {
  return Math.min(...partitions.map(({ replicas }) => replicas.length));
}

function has({ name, settings }: FoundTopic, setting: string): string {
  return `${name} has ${setting}=${settings[setting]}`;
}

function namesOf(topics: readonly FoundTopic[]): string {
  return listed(topics.map(({ name }) => name));
}
