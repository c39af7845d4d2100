import { setTimeout as sleep } from "node:timers/promises";
import { PARTITIONS } from "./deployment.ts";
import { confirm, type Fault, type Stage } from "./stage.ts";
import { until } from "./waiting.ts";

const WITNESS = "faults:witness";
const ROLLBACKS = 3;

/** Strikes while stories wait to try what Redis then forgets, and gives how the deciders restored each view. */
async function loseState(stage: Stage, strike: () => Promise<unknown>): Promise<string[]> {
  const lines = () => stage.deciders.flatMap((decider) => decider.lines).filter(({ msg }) => msg === "restored");
  let earlier: Set<unknown>;
  await stage.traffic.ambush(async () => {
    earlier = new Set(lines());
    stage.harm({ losesState: true });
    await strike();
  });
  return until("every view has been restored", () => {
    const since = lines().filter((line) => !earlier.has(line));
    const views = PARTITIONS.map((partition) => since.find((line) => line.partition === partition)?.view);
    return views.every(Boolean) && views;
  });
}

async function emptied(stage: Stage, strike: () => Promise<unknown>): Promise<string> {
  const views = await loseState(stage, strike);
  await stage.recover();
  confirm(
    views.every((view) => view === "rebuilt"),
    `the views were ${views}`,
  );
  return `all ${views.length} views were rebuilt from the log`;
}

export const flushRedis: Fault = (stage) => emptied(stage, () => stage.redis.client.flushall());

const killRedis: Fault = (stage) => emptied(stage, () => stage.redis.killAndStart({ keepsSnapshot: false }));

const oldSnapshot: Fault = async (stage) => {
  const { client, killAndStart, info } = stage.redis;
  await client.set(WITNESS, "before");
  await client.save();
  await client.set(WITNESS, "after");
  await sleep(1000);
  const views = await loseState(stage, () => killAndStart({ keepsSnapshot: true }));
  await stage.recover();
  const [witness, keys] = [await client.get(WITNESS), await info("rdb_last_load_keys_loaded")];
  confirm(witness === "before", `a key that was set before and after the snapshot reads ${witness}`);
  return `Redis restarted with ${keys} keys from before its last writes, and the views were ${views.join(", ")}`;
};

/** No connection is lost, so only a view's mark can tell a decider that anything has happened. */
const rollBack: Fault = async (stage) => {
  const { client } = stage.redis;
  for (let round = 0; round < ROLLBACKS; round++) {
    const keys = await client.keys("headgate:*");
    confirm(keys.length > 0, "Redis holds no view");
    const dumps = await Promise.all(keys.map((key) => client.dumpBuffer(key)));
    // A view is written up to a second late, and one that has not changed cannot go back.
    const marks = () => Promise.all(keys.map((key) => client.hget(key, "mark")));
    const dumped = await marks();
    await until("every view has moved on", async () => (await marks()).every((mark, index) => mark !== dumped[index]));
    await loseState(stage, () =>
      Promise.all(keys.map((key, index) => client.restore(key, 0, dumps[index], "REPLACE"))),
    );
  }
  await stage.recover();
  return `each view went back ${ROLLBACKS} times, and its decider noticed each time`;
};

export const stateFaults = {
  "flush-redis": flushRedis,
  "kill-redis": killRedis,
  "old-snapshot": oldSnapshot,
  "roll-back": rollBack,
};
