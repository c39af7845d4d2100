/** One tenant floods a server, while another, on the same partition, calls at a fixed rate. */
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { launch } from "../support/process.ts";
import { atFixedRate, saturate } from "./load.ts";
import { firstReads, headgateDialect, mix, policy } from "./mix.ts";
import { onStage } from "./stage.ts";
import { residentMb } from "./usage.ts";

const QUIET_RATE = 50;
const QUIET_SESSIONS = 500;
const RISE_SECONDS = 2;

const { values: options } = parseArgs({
  options: {
    connections: { type: "string", multiple: true, default: ["1000", "4000", "8000"] },
    seconds: { type: "string", default: "10" },
    "retry-ms": { type: "string", multiple: true, default: ["1000", "0"] },
    flood: { type: "string" },
  },
});
const seconds = Number(options.seconds);

/** In a process of its own, so that it does not hold up the quiet tenant's generator. */
async function flood(url: string) {
  const script = mix(headgateDialect());
  let hasBegun = false;
  const announced = () => {
    if (!hasBegun) console.log("begun");
    hasBegun = true;
    return script();
  };
  console.log(
    JSON.stringify(
      await saturate(
        url,
        announced,
        Number(options.connections[0]),
        seconds + 2 * RISE_SECONDS,
        Number(options["retry-ms"][0]),
      ),
    ),
  );
}

async function compare(stage) {
  const settings = { ...(await stage.settings("overload", "kafka")), HEADGATE_PARTITIONS: "1" };
  const decider = stage.start(["decider"], settings);
  const { url, admin, pid } = await stage.serve(["front"], settings);
  const dialect = headgateDialect((await admin.newTenant(policy)).runtime.key);
  await saturate(url, firstReads(headgateDialect()), 64);
  await saturate(url, firstReads(dialect, QUIET_SESSIONS), 64);
  const rows = [];
  const floods = options.connections.flatMap((count) => options["retry-ms"].map((retryMs) => [count, retryMs]));
  for (const [connections, retryMs] of [["0", "0"], ...floods]) {
    const args = ["--flood", url, "--connections", connections, "--retry-ms", retryMs, "--seconds", options.seconds];
    const flooder =
      connections !== "0" && stage.keep(launch(process.execPath, ["--import", "tsx", import.meta.filename, ...args]));
    if (flooder) await flooder.prints(/begun/).then(() => sleep(1000 * RISE_SECONDS));
    const quiet = await atFixedRate(url, mix(dialect, QUIET_SESSIONS), QUIET_RATE, seconds);
    const loud = flooder ? JSON.parse((await flooder.prints(/^\{.*\n/m))[0]) : {};
    if (quiet.wrong > 0 || loud.wrong > 0) throw new Error("some answers were wrong");
    rows.push({
      connections,
      "retry ms": retryMs,
      "judged/s": loud.perSecond,
      "their p99 ms": loud.p99Ms,
      refused: loud.refused,
      "refusal p50 ms": loud.refusalP50Ms,
      "refusal p99 ms": loud.refusalP99Ms,
      "quiet p50 ms": quiet.p50Ms,
      "quiet p99 ms": quiet.p99Ms,
      "quiet refused": quiet.refused,
      "front peak MB": residentMb(pid).peak,
      "decider peak MB": residentMb(decider.child.pid).peak,
    });
  }
  console.table(rows);
}

await (options.flood ? flood(options.flood) : onStage(compare));
