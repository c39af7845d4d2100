import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { PARTITIONS, type Service } from "./deployment.ts";
import { confirm, type Fault, type Stage } from "./stage.ts";
import { until } from "./waiting.ts";

const ZOMBIE_TRIES = 5;
/** For a decider to do what it has been given. */
const SETTLE_MS = 300;
/** Under the time that a front waits for a decision. */
const LAG_MS = 800;
const LAGS = 2;

const heldBy = (decider: Service) => PARTITIONS.filter((partition) => decider.holds(partition));

/** One that has been killed already is only started. */
export async function killAndStart(service: Service) {
  confirm((await service.stop("SIGKILL")) === "SIGKILL", `${service.name} had already ended`);
  await service.start();
}

/** It is started again at once, as a supervisor would, and must wait for its old session to run out. */
function killOnly(name: string): Fault {
  return async (stage) => {
    const service = stage.others[name];
    const { pid } = service.process.child;
    stage.harm();
    await killAndStart(service);
    await until(`${name} holds its partitions`, () => service.lines.some((line) => line.partitions?.length > 0));
    await stage.recover();
    return `process ${pid} was killed, and ${service.process.child.pid} took over its partitions`;
  };
}

const killFront: Fault = async (stage) => {
  const { clients } = stage;
  const [front, from] = [stage.pick(stage.fronts), clients.operations.length];
  // It dies with the tries in hand, whether or not they have got as far as the log.
  await stage.traffic.ambush(async () => stage.harm());
  await sleep(5);
  await killAndStart(front);
  await stage.recover();
  const lost = clients.operations.slice(from).filter(({ ending }) => ending === "lost").length;
  confirm(lost > 0, `${front.name} had no request in hand`);
  return `${front.name} died with ${lost} requests unanswered`;
};

/** It wakes to requests that were sent after changes of which it has not heard. */
const lagFronts: Fault = async (stage) => {
  const from = stage.clients.operations.length;
  for (const { process } of Array(LAGS).fill(stage.fronts).flat()) {
    await stage.traffic.ambush(async () => process.child.kill("SIGSTOP"));
    await sleep(LAG_MS);
    process.child.kill("SIGCONT");
    stage.harm();
  }
  await stage.recover();
  const late = stage.clients.operations
    .slice(from)
    .filter((each) => each.completedAtMs - each.invokedAtMs > LAG_MS / 2);
  confirm(late.length > 0, "no request waited for a frozen front");
  return `each front was frozen ${LAGS} times, and ${late.length} requests waited`;
};

const killDecider: Fault = async (stage) => {
  const victim = stage.pick(stage.deciders);
  const [survivor, held] = [stage.deciders.find((decider) => decider !== victim), heldBy(victim)];
  stage.harm();
  await victim.stop("SIGKILL");
  try {
    await until("the other decider has taken over", () => heldBy(survivor).length === PARTITIONS.length);
    await stage.recover();
  } finally {
    await killAndStart(victim);
    await stage.shared();
  }
  return `partitions ${held} went from ${victim.name} to ${survivor.name}`;
};

const killBothDeciders: Fault = async (stage) => {
  const from = stage.clients.operations.length;
  await stage.traffic.ambush(() => {
    stage.harm();
    return Promise.all(stage.deciders.map((decider) => decider.stop("SIGKILL")));
  });
  await Promise.all(stage.deciders.map(killAndStart));
  await stage.shared();
  await stage.recover();
  const degraded = stage.clients.operations.slice(from).filter(({ ending }) => ending === "degraded").length;
  confirm(degraded > 0, "no answer was degraded");
  return `${degraded} answers were degraded until the deciders were back`;
};

/** Gives how many of its records landed behind its successor's. */
async function freezeAndWake(stage: Stage, zombie: Service): Promise<number> {
  const { topics, redis } = stage;
  const [successor, held] = [stage.deciders.find((decider) => decider !== zombie), heldBy(zombie)];
  const endOf = async (partition: number, topic) => (await topics.bounds({ topic, partition })).end;
  // Frozen while it waits for Redis, it wakes with all that it needs to decide a batch. Frozen at any other point, it
  // would most likely learn from Redis or from its group that it has been replaced, and never try the fence.
  await stage.traffic.ambush(async () => {
    await sleep(SETTLE_MS);
    const inputs = () => Promise.all(held.map((partition) => endOf(partition, "tool-events")));
    const before = await inputs();
    await redis.frozenFor(async () => {
      for (const tenant of stage.tenants) void tenant.call(0, randomUUID(), "read-contract");
      await until("its calls are in the log", async () => (await inputs()).every((end, n) => end > before[n]));
      await sleep(SETTLE_MS);
      stage.harm();
      zombie.process.child.kill("SIGSTOP");
    });
  });
  const decided = () => Promise.all(held.map((partition) => endOf(partition, "decisions")));
  let ends: number[];
  try {
    await until("the other decider has taken over", () => heldBy(successor).length === PARTITIONS.length);
    const taken = await decided();
    await until("it has decided", async () => (await decided()).every((end, n) => end > taken[n]));
    ends = await decided();
  } finally {
    zombie.process.child.kill("SIGCONT");
  }
  await stage.recover();
  await stage.shared();
  let strays = 0;
  for (const [index, partition] of held.entries()) {
    for await (const { headers } of topics.records({ topic: "decisions", partition }, ends[index])) {
      strays += Number(Number(headers.offset) < ends[index] - 1);
    }
  }
  return strays;
}

const zombie: Fault = async (stage) => {
  for (let tries = 1; tries <= ZOMBIE_TRIES; tries++) {
    const decider = stage.pick(stage.deciders);
    const strays = await freezeAndWake(stage, decider);
    if (strays > 0) return `${decider.name} woke after it was replaced, and ${strays} of its records were fenced`;
  }
  throw new Error(`no record was fenced in ${ZOMBIE_TRIES} tries`);
};

const rebalance: Fault = async (stage) => {
  const { spare, shared } = stage;
  stage.harm();
  await spare.start();
  await shared();
  const [held, leaver] = [heldBy(spare), stage.pick(stage.deciders)];
  for (const step of [() => leaver.stop("SIGTERM"), () => leaver.start(), () => spare.stop("SIGTERM")]) {
    await step();
    stage.harm();
    await shared();
  }
  await stage.recover();
  return `a third decider took partition ${held}, ${leaver.name} left and joined, and the third left`;
};

export const serviceFaults = {
  "kill-front": killFront,
  "lag-fronts": lagFronts,
  "kill-decider": killDecider,
  "kill-both-deciders": killBothDeciders,
  zombie,
  rebalance,
};

/** These can strike beside any other fault. */
export const sideFaults = Object.fromEntries(
  ["recorder", "approvals", "replay", "sinks"].map((name) => [`kill-${name}`, killOnly(name)]),
);
