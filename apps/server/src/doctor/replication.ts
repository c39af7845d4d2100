import type { FoundTopic, KafkaInspection } from "@headgate/log";
import { type Finding, fail, warn } from "./finding.ts";
import { namesOf, type Reset, replicasOf } from "./topic-mends.ts";

type Trouble = {
  readonly level: typeof warn;
  readonly isIn: (topic: FoundTopic) => boolean;
  readonly harm: string;
  /** Words, or the setting that is to be put back. */
  readonly mend: string | { readonly reset: string };
};

const UNCLEAN = "unclean.leader.election.enable";
const MIN_IN_SYNC = "min.insync.replicas";
const REASSIGN = `give each partition 3 replicas with kafka-reassign-partitions.sh, then set ${MIN_IN_SYNC}=2`;
const REVIVE = "Bring back the brokers that are down, or wait for them to catch up";

export function checkReplication({ found, metadata }: KafkaInspection, reset: Reset): Finding[] {
  return troublesWith(metadata.brokers.length).flatMap(({ level, isIn, harm, mend }) => {
    const topics = found.filter(isIn);
    if (topics.length === 0) return [];
    const words = typeof mend === "string" ? mend : reset(topics, mend.reset);
    return [level("replication", `${namesOf(topics)}: ${harm}`, words)];
  });
}

function troublesWith(brokerCount: number): Trouble[] {
  return [
    {
      level: fail,
      isIn: ({ settings }) => settings[UNCLEAN] === "true",
      harm: `${UNCLEAN} can undo answered decisions`,
      mend: { reset: UNCLEAN },
    },
    {
      level: warn,
      isIn: (topic) => replicasOf(topic) < 3,
      harm: "with under 3 replicas, the loss of a broker may lose answered decisions",
      mend: brokerCount < 3 ? `Run 3 brokers, ${REASSIGN}` : `Use the brokers that you have: ${REASSIGN}`,
    },
    {
      level: fail,
      isIn: (topic) => replicasOf(topic) >= 3 && minInSync(topic) < 2,
      harm: `${MIN_IN_SYNC}=1 lets one broker alone acknowledge a decision`,
      mend: { reset: MIN_IN_SYNC },
    },
    {
      level: warn,
      isIn: (topic) => replicasOf(topic) > 1 && minInSync(topic) >= replicasOf(topic),
      harm: `${MIN_IN_SYNC} leaves no broker to spare`,
      mend: { reset: MIN_IN_SYNC },
    },
    { level: fail, isIn: isStuck, harm: "too few replicas are in sync to take an append", mend: REVIVE },
    {
      level: warn,
      isIn: (topic) => !isStuck(topic) && topic.partitions.some(({ isr, replicas }) => isr.length < replicas.length),
      harm: "a replica is out of sync",
      mend: REVIVE,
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
