import { setTimeout as sleep } from "node:timers/promises";
import type { KafkaNode } from "@headgate/infra";
import { PARTITIONS } from "./deployment.ts";
import { killAndStart } from "./service-faults.ts";
import { confirm, type Fault, type Stage } from "./stage.ts";
import { flushRedis } from "./state-faults.ts";
import { until } from "./waiting.ts";

const SHORTFALL_MS = 5000;
/** Longer than a front waits for a decision, and than it waits for a broker. */
const PARTITION_MS = 8000;
const COMPACTED = ["lineage", "control", "approvals"] as const;
const EAGER = { "segment.ms": "1000", "min.compaction.lag.ms": "0", "min.cleanable.dirty.ratio": "0.01" };

/** Some role that one broker has, and who has it by the word of these nodes. */
type Role = { name: string; holder(nodes: readonly KafkaNode[]): Promise<number> };

function leadership({ topics }: Stage, name: string, topic: string, partition: number): Role {
  const holder = async (nodes) =>
    (
      await topics.placement(
        topic,
        partition,
        nodes.map((node) => node.address),
      )
    ).leader;
  return { name, holder };
}

function busyLeader(stage: Stage): Role {
  const [topic, partition] = [stage.pick(["decisions", "tool-events"]), stage.pick(PARTITIONS)];
  return leadership(stage, `the leader of ${topic}[${partition}]`, topic, partition);
}

const coordinator = (stage: Stage) => leadership(stage, "the groups' coordinator", "__consumer_offsets", 0);
const controller = (): Role => ({ name: "the controller", holder: ([node]) => node.controllerId() });

async function split({ kafka: { nodes } }: Stage, role: Role) {
  const id = await role.holder(nodes);
  return { victim: nodes.find((node) => node.id === id), rest: nodes.filter((node) => node.id !== id) };
}

/** Answers must come back while the broker is still away. */
function lose(roleOn: (stage: Stage) => Role, signal: "SIGKILL" | "SIGSTOP"): Fault {
  return async (stage) => {
    const role = roleOn(stage);
    const { victim, rest } = await split(stage, role);
    stage.harm();
    await victim.signal(signal);
    try {
      await until("the broker has left the replicas in sync", async () => {
        const { isr } = await stage.topics.placement("decisions", 0, [rest[0].address]);
        return !isr.includes(victim.id);
      });
      await stage.recover();
      const successor = await role.holder(rest);
      confirm(
        rest.some(({ id }) => id === successor),
        `nobody took over as ${role.name}`,
      );
      return `${role.name} went from broker ${victim.id} to ${successor}`;
    } finally {
      await (signal === "SIGKILL" ? victim.start() : victim.signal("SIGCONT"));
      stage.harm();
      await stage.topics.inSync();
      await stage.recover("its return");
    }
  };
}

/** With one replica in sync nothing can be appended. A front is then killed with degraded answers in its spool. */
const loseTwoBrokers: Fault = async (stage) => {
  const { topics, clients } = stage;
  const survivor = stage.pick(stage.kafka.nodes);
  const [first, second] = stage.kafka.nodes.filter((node) => node !== survivor);
  const inSync = async () => (await topics.placement("decisions", 0, [survivor.address])).isr.length;
  const [front, from] = [stage.pick(stage.fronts), clients.operations.length];
  let left: number;
  stage.harm();
  try {
    await first.stop();
    await second.stop();
    await sleep(SHORTFALL_MS);
    left = await inSync();
    await front.stop("SIGKILL");
  } finally {
    await Promise.all([first.start(), second.start()]);
  }
  stage.harm();
  await Promise.all([killAndStart(front), stage.recover(), topics.inSync()]);
  const degraded = clients.operations.slice(from).filter(({ ending }) => ending === "degraded").length;
  confirm(left === 1 && degraded > 0, `${left} replicas were in sync, and ${degraded} answers were degraded`);
  return `only broker ${survivor.id} was in sync, ${degraded} answers were degraded, and ${front.name} was killed`;
};

/** The other front goes on, so reads, policy saves and revocations are answered of which this one hears nothing. */
const partitionFront: Fault = async (stage) => {
  const { network, clients, traffic } = stage;
  const from = clients.operations.length;
  stage.harm();
  try {
    await traffic.ambush(async () => network.cut());
    await sleep(PARTITION_MS);
  } finally {
    network.mend();
  }
  const during = clients.operations.slice(from).filter(({ kind }) => kind === "call");
  stage.harm();
  await stage.recover();
  const [degraded, answered] = ["degraded", "answered"].map((way) => during.filter(({ ending }) => ending === way));
  const counts = `${degraded.length} calls were degraded and ${answered.length} decided`;
  confirm(degraded.length > 0 && answered.length > 0, counts);
  return `front-2 was cut off from every broker for ${PARTITION_MS / 1000} s, in which ${counts}`;
};

/** Then Redis is flushed and a front restarted, so that both must read what the cleaner left. */
const compact: Fault = async (stage) => {
  const { topics } = stage;
  async function removedFrom(topic: (typeof COMPACTED)[number]) {
    let removed = 0;
    for (const partition of PARTITIONS) {
      let next = 0;
      for await (const { offset } of topics.records({ topic, partition }))
        [removed, next] = [removed + offset - next, offset + 1];
    }
    return removed;
  }
  const counts = await Promise.all(
    COMPACTED.map(async (topic) => {
      const before = await removedFrom(topic);
      const usual = await topics.configure(topic, EAGER);
      const removed = await until(`${topic} is compacted`, async () => {
        await sleep(Number(EAGER["segment.ms"]));
        return (await removedFrom(topic)) - before;
      });
      await topics.configure(topic, usual);
      return `${removed} of ${topic}`;
    }),
  );
  const [rebuilt] = await Promise.all([flushRedis(stage), killAndStart(stage.pick(stage.fronts))]);
  return `the cleaner removed records (${counts.join(", ")}), and ${rebuilt}`;
};

export const brokerFaults = {
  "kill-leader": lose(busyLeader, "SIGKILL"),
  "kill-controller": lose(controller, "SIGKILL"),
  "kill-coordinator": lose(coordinator, "SIGKILL"),
  "freeze-leader": lose(busyLeader, "SIGSTOP"),
  "freeze-coordinator": lose(coordinator, "SIGSTOP"),
  "lose-two-brokers": loseTwoBrokers,
  "partition-front": partitionFront,
  compact,
};
