/** One tenant floods a server with calls or outputs, while another, on the same partition, sends them at a fixed rate. */
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { RUNTIME_KEY } from "../test/support/client.ts";
import { launch } from "../test/support/process.ts";
import { atFixedRate, saturate } from "./load.ts";
import { firstReads, headgateDialect, mix, outputs, policy } from "./mix.ts";
import { onStage } from "./stage.ts";
import { residentMb, untilQuiet } from "./usage.ts";

const QUIET_RATE = 50;
const QUIET_SESSIONS = 500;
const QUIET_OUTPUT_BYTES = 4000;
const RISE_SECONDS = 2;

/** With no `bytes`, it is of calls. `retryMs` is how long a connection waits after a refusal. */
type Flood = { connections: number; retryMs: number; bytes?: number };

const FLOODS: Record<string, Flood[]> = {
  calls: [
    { connections: 0, retryMs: 0 },
    { connections: 1000, retryMs: 1000 },
    ...[4000, 8000].flatMap((connections) => [1000, 0].map((retryMs) => ({ connections, retryMs }))),
  ],
  outputs: [
    { connections: 0, retryMs: 0, bytes: 0 },
    { connections: 4000, retryMs: 1000, bytes: 4000 },
    { connections: 1000, retryMs: 1000, bytes: 100_000 },
    { connections: 50, retryMs: 1000, bytes: 2_000_000 },
  ],
};

const { values: options } = parseArgs({
  options: {
    part: { type: "string", multiple: true, default: Object.keys(FLOODS) },
    seconds: { type: "string", default: "10" },
    flood: { type: "string" },
  },
});
const seconds = Number(options.seconds);

/** In a process of its own, so that it does not hold up the quiet tenant's generator. */
async function flood({ url, connections, retryMs, bytes }: Flood & { url: string }) {
  let [hasBegun, late] = [false, 0];
  const script = bytes ? outputs(bytes, RUNTIME_KEY, () => late++) : mix(headgateDialect());
  const announced = () => {
    if (!hasBegun) console.log("begun");
    hasBegun = true;
    return script();
  };
  const result = await saturate(url, announced, connections, seconds + 2 * RISE_SECONDS, retryMs);
  console.log(JSON.stringify({ ...result, late }));
}

async function compare(stage, part: string) {
  const settings = { ...(await stage.settings(part, "kafka")), HEADGATE_PARTITIONS: "1" };
  const [decider, recorder] = ["decider", "recorder"].map((name) => stage.start([name], settings).child.pid);
  const { url, admin, pid: front } = await stage.serve(["front"], settings);
  const { key } = (await admin.newTenant(policy)).runtime;
  await saturate(url, firstReads(headgateDialect()), 64);
  await saturate(url, firstReads(headgateDialect(key), QUIET_SESSIONS), 64);
  const rows = [];
  for (const each of FLOODS[part]) {
    await untilQuiet([decider, recorder]);
    let late = 0;
    const script =
      part === "calls" ? mix(headgateDialect(key), QUIET_SESSIONS) : outputs(QUIET_OUTPUT_BYTES, key, () => late++);
    const args = [import.meta.filename, "--flood", JSON.stringify({ url, ...each }), "--seconds", options.seconds];
    let flooder = null;
    const quiet = await atFixedRate(url, script, QUIET_RATE, seconds, async () => {
      if (each.connections === 0) return;
      flooder = stage.keep(launch(process.execPath, ["--import", "tsx", ...args]));
      await flooder.prints(/begun/).then(() => sleep(1000 * RISE_SECONDS));
    });
    const loud = flooder ? JSON.parse((await flooder.prints(/^\{.*\n/m))[0]) : {};
    if (quiet.wrong > 0 || loud.wrong > 0) throw new Error("some answers were wrong");
    rows.push({
      ...each,
      "answered/s": loud.perSecond,
      "their p99 ms": loud.p99Ms,
      refused: loud.refused,
      "refusal p50 ms": loud.refusalP50Ms,
      "refusal p99 ms": loud.refusalP99Ms,
      "quiet p50 ms": quiet.p50Ms,
      "quiet p99 ms": quiet.p99Ms,
      "quiet refused": quiet.refused,
      ...(part === "outputs" && { "late scans": loud.late, "quiet late scans": late }),
      "peak MB: front, decider, recorder": [front, decider, recorder].map((pid) => residentMb(pid).peak).join(" "),
    });
  }
  console.table(rows);
}

if (options.flood) await flood(JSON.parse(options.flood));
else for (const part of options.part) await onStage((stage) => compare(stage, part));
