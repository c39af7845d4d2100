/** Doctor's check that the topics are replicated well enough to lose a broker. */

import type { FoundTopic, KafkaInspection } from "@headgate/log";
import { type Finding, fail, warn } from "./finding.ts";
import { namesOf, type ResetCommand, replicasOf } from "./topic-fixes.ts";

type ReplicationProblem = {
  readonly level: typeof warn;
  readonly affects: (topic: FoundTopic) => boolean;
  readonly harm: string;
  /** The advice to give, or the name of the setting to reset. */
  readonly fix: string | { readonly reset: string };
};

const UNCLEAN = "unclean.leader.election.enable";
const MIN_IN_SYNC = "min.insync.replicas";
const REASSIGN = `give each partition 3 replicas with kafka-reassign-partitions.sh, then set ${MIN_IN_SYNC}=2`;
const RESTART_BROKERS = "Bring back the brokers that are down, or wait for them to catch up";

export function checkReplication({ found, metadata }: KafkaInspection, reset: ResetCommand): Finding[] {
  return possibleProblems(metadata.brokers.length).flatMap(({ level, affects, harm, fix }) => {
    const topics = found.filter(affects);
    if (topics.length === 0) return [];
    const advice = typeof fix === "string" ? fix : reset(topics, fix.reset);
    return [level("replication", `${namesOf(topics)}: ${harm}`, advice)];
  });
}

function possibleProblems(brokerCount: number): ReplicationProblem[] {
  return [
    {
      level: fail,
      affects: ({ settings }) => settings[UNCLEAN] === "true",
      harm: `${UNCLEAN} can undo answered decisions`,
      fix: { reset: UNCLEAN },
    },
    {
      level: warn,
      affects: (topic) => replicasOf(topic) < 3,
      harm: "with under 3 replicas, the loss of a broker may lose answered decisions",
      fix: brokerCount < 3 ? `Run 3 brokers, ${REASSIGN}` : `Use the brokers that you have: ${REASSIGN}`,
    },
    {
      level: fail,
      affects: (topic) => replicasOf(topic) >= 3 && minInSync(topic) < 2,
      harm: `${MIN_IN_SYNC}=1 lets one broker alone acknowledge a decision`,
      fix: { reset: MIN_IN_SYNC },
    },
    {
      level: warn,
      affects: (topic) => replicasOf(topic) > 1 && minInSync(topic) >= replicasOf(topic),
      harm: `${MIN_IN_SYNC} leaves no broker to spare`,
      fix: { reset: MIN_IN_SYNC },
    },
    { level: fail, affects: isStuck, harm: "too few replicas are in sync to take an append", fix: RESTART_BROKERS },
    {
      level: warn,
      affects: (topic) => !isStuck(topic) && topic.partitions.some(({ isr, replicas }) => isr.length < replicas.length),
      harm: "a replica is out of sync",
      fix: RESTART_BROKERS,
    },
  ];
}

function minInSync({ settings }: FoundTopic): number {
  return Number(settings[MIN_IN_SYNC]);
}

function isStuck(topic: FoundTopic): boolean {
  return topic.partitions.some(
    ({ leader, isr, replicas }) => leader < 0 || isr.length < Math.min(minInSync(topic), replicas.length),
  );
}
