/** What one decider core can do, and whether that depends on how long or how many the sessions are. */
import { parseArgs } from "node:util";
import { Redis } from "ioredis";
import { openFilling } from "./filling.ts";
import { measureIdleSessions } from "./idle-sessions.ts";
import { callOf, READS, SESSIONS } from "./mix.ts";
import { onStage } from "./stage.ts";

const SESSIONS_AT_WORK = 40;
/** It shares no factor with the numbers of sessions, so a walk by this stride visits each, in no helpful order. */
const STRIDE = 48_271;

const { values: options } = parseArgs({
  options: {
    part: { type: "string", multiple: true, default: ["mix", "length", "count", "idle"] },
    calls: { type: "string", default: "400000" },
    sessions: { type: "string", multiple: true, default: ["100000", "1000000"] },
    rounds: { type: "string", default: "3" },
  },
});
const calls = Number(options.calls);

const readOf = (n: number) => callOf(Math.floor(n / READS), n % READS);
const mixOver = (sessions: number) => (n: number) => callOf((n * STRIDE) % sessions, n + Math.floor(n / sessions));

/** Forty sessions at a time, each of that many calls. With `isVaried`, each read is of a tool that is new to it. */
function sessionsOf(length: number, name: string, isVaried = false) {
  return (n: number) => {
    const round = Math.floor(n / SESSIONS_AT_WORK);
    const call = callOf(Math.floor(round / length) * SESSIONS_AT_WORK + (n % SESSIONS_AT_WORK), round % length);
    const tool = isVaried && call.tool.startsWith("drive_") ? `${call.tool}_${round % length}` : call.tool;
    return { ...call, session: `${name}-${call.session}`, tool };
  };
}

/** Runs the trials in turn, and shows the median round of each. */
async function compare(title: string, trials: Record<string, (round: number) => Promise<object>>) {
  const results = Object.keys(trials).map(() => []);
  for (let round = 0; round < Number(options.rounds); round++)
    for (const [n, trial] of Object.values(trials).entries()) results[n].push(await trial(round));
  const rowOf = (name: string, n: number) => {
    const median = results[n].toSorted((a, b) => a["calls/s"] - b["calls/s"])[results[n].length >> 1];
    return { [title]: name, ...median, "each round": results[n].map((each) => each["calls/s"]).join(" ") };
  };
  console.table(Object.keys(trials).map(rowOf));
}

const PARTS = {
  async mix(stage) {
    const filling = await openFilling(stage, "mix");
    await filling.decide(READS * SESSIONS, readOf);
    await compare("sessions", { [SESSIONS]: () => filling.decide(calls, mixOver(SESSIONS)) });
  },
  async length(stage) {
    const filling = await openFilling(stage, "length");
    await compare("calls in a session", {
      "10 calls": (round) => filling.decide(calls, sessionsOf(10, `short-${round}`)),
      "10,000 calls": (round) => filling.decide(calls, sessionsOf(10_000, `long-${round}`)),
      "10,000, with 2,500 tools": (round) => filling.decide(calls, sessionsOf(10_000, `varied-${round}`, true)),
    });
  },
  async count(stage) {
    const redis = new Redis((await stage.backends()).redisUrl);
    stage.keep({ stop: () => redis.disconnect() });
    const usedBytes = async () => Number(/^used_memory:(\d+)/m.exec(await redis.info("memory"))[1]);
    const fillings = [];
    for (const sessions of options.sessions.map(Number)) {
      const [filling, before] = [await openFilling(stage, `count-${sessions}`), await usedBytes()];
      await filling.decide(READS * sessions, readOf);
      fillings.push({ sessions, filling, bytesEach: Math.round(((await usedBytes()) - before) / sessions) });
    }
    const trials = fillings.map(({ sessions, filling }) => [sessions, () => filling.decide(calls, mixOver(sessions))]);
    await compare("sessions", Object.fromEntries(trials));
    const rows = [];
    for (const { sessions, filling, bytesEach } of fillings) {
      const blocked = callOf(sessions - 1, 3);
      const { seconds } = await filling.timeFirstAnswer(blocked);
      await redis.del(await redis.keys(`headgate:count-${sessions}.*`));
      const rebuilt = await filling.timeFirstAnswer(blocked);
      const rebuild = { "rebuild s": rebuilt.seconds, "its peak MB": rebuilt["peak MB"] };
      rows.push({ sessions, "Redis B a session": bytesEach, "restart s": seconds, ...rebuild });
    }
    console.table(rows);
  },
  idle: measureIdleSessions,
};

await onStage(async (stage) => {
  for (const part of options.part) await PARTS[part](stage);
});
