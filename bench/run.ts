/** Headgate, OPA and the floor, in turn. Every answer is checked, so a fast wrong one does not count. */
import { join } from "node:path";
import { parseArgs } from "node:util";
import { launch } from "../test/support/process.ts";
import { atFixedRate, percentiles, saturate } from "./load.ts";
import { type Dialect, firstReads, headgateDialect, mix } from "./mix.ts";
import { opaDialect, startOpa } from "./opa.ts";
import { onStage } from "./stage.ts";
import { untilQuiet, withCpu } from "./usage.ts";

const FIXED_RATE = 1000;

const floorDialect: Dialect = (call) => {
  const { request } = headgateDialect()(call);
  const body = request.toString().split("\r\n\r\n")[1];
  return { request, isRight: (answer) => answer === body };
};

/** `args` are those of the process with the front. Each service in `apart` gets a process of its own. */
async function startHeadgate(stage, name: string, args: readonly string[], apart: readonly string[] = []) {
  const mode = name === "embedded" ? "embedded" : "kafka";
  const settings = await stage.settings(name, mode);
  const members = apart.map((service) => stage.start([service], settings).child.pid);
  const { url, pid } = await stage.serve(args, settings);
  const others = mode === "kafka" ? (await stage.backends()).pids : {};
  return { url, pid: [pid, ...members], dialect: headgateDialect(), others };
}

const CONTENDERS = {
  opa: async (stage) => ({ ...stage.keep(await startOpa(join(stage.folder, "opa.log"))), dialect: opaDialect }),
  "opa-no-log": async (stage) => ({ ...stage.keep(await startOpa(null)), dialect: opaDialect }),
  async floor(stage) {
    const { brokers, pids } = await stage.backends();
    const args = ["--import", "tsx", join(import.meta.dirname, "floor.ts"), brokers.join(",")];
    const floor = stage.keep(launch(process.execPath, args));
    const [, url] = await floor.prints(/serving at (\S+)\n/);
    return { url, pid: floor.child.pid, dialect: floorDialect, others: pids };
  },
  kafka: (stage) => startHeadgate(stage, "kafka", ["--kafka"]),
  apart: (stage) => startHeadgate(stage, "apart", ["front"], ["decider", "recorder", "approvals", "replay"]),
  embedded: (stage) => startHeadgate(stage, "embedded", []),
};

const { values: options } = parseArgs({
  options: {
    mode: { type: "string", multiple: true, default: Object.keys(CONTENDERS) },
    connections: { type: "string", multiple: true, default: ["64", "256", "fixed"] },
    seconds: { type: "string", default: "8" },
    "warm-up": { type: "string", default: "12" },
    rounds: { type: "string", default: "3" },
  },
});

/** Work that a contender has put off is done before the next one's turn, and counts in its CPU time. */
function takeTurn({ url, pid, others, script }, load: string, seconds: number) {
  return withCpu({ server: pid, ...others, generator: process.pid }, async () => {
    const result = await (load === "fixed"
      ? atFixedRate(url, script, FIXED_RATE, seconds)
      : saturate(url, script, Number(load), seconds));
    if (result.wrong + result.refused > 0) throw new Error(`${result.wrong} wrong answers, ${result.refused} refusals`);
    return { ...result, catchUpSeconds: await untilQuiet(pid) };
  });
}

function rowOf(mode: string, turns) {
  const median = (figure) => percentiles(turns.map(figure), [0.5])[0];
  const cpu = Object.keys(turns[0].cpuUs).map((name) => [`${name} µs`, Math.round(median((t) => t.cpuUs[name]))]);
  return {
    mode,
    "calls/s": median((turn) => turn.perSecond),
    "each round": turns.map((turn) => turn.perSecond).join(" "),
    "p50 ms": median((turn) => turn.p50Ms),
    "p99 ms": median((turn) => turn.p99Ms),
    "catch-up s": median((turn) => turn.catchUpSeconds),
    ...Object.fromEntries(cpu),
  };
}

const unknown = options.mode.find((mode) => !Object.hasOwn(CONTENDERS, mode));
if (unknown) throw new Error(`--mode ${unknown} is not one of ${Object.keys(CONTENDERS).join(", ")}`);

await onStage(async (stage) => {
  const contenders = [];
  for (const mode of options.mode) {
    console.log(`Warming up ${mode}...`);
    const started = await CONTENDERS[mode](stage);
    const contender = { mode, ...started, script: mix(started.dialect) };
    await takeTurn({ ...contender, script: firstReads(started.dialect) }, "64", Infinity);
    await takeTurn(contender, "64", Number(options["warm-up"]));
    contenders.push(contender);
  }
  for (const load of options.connections) {
    const turns = contenders.map(() => []);
    for (let round = 0; round < Number(options.rounds); round++) {
      for (const [n, each] of contenders.entries()) turns[n].push(await takeTurn(each, load, Number(options.seconds)));
    }
    console.log(load === "fixed" ? `At a fixed ${FIXED_RATE} calls a second` : `At ${load} connections`);
    console.table(contenders.map(({ mode }, n) => rowOf(mode, turns[n])));
  }
});
