/** Replay's speed on one core, its memory, and what it does to live answers. It needs Linux, for taskset and /proc. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startKafka, startRedis } from "@headgate/infra";
import { openKafkaLog, openSqliteLog } from "@headgate/log";
import { openCodecs } from "@headgate/schemas";
import { createKeyringFile, readKeyring, Sealer } from "@headgate/sealing";
import { pino } from "pino";
import { ADMIN_KEY, Client, FLOW, RUNTIME_KEY } from "../test/support/client.ts";
import { BIN, headgate, launch, urlOf } from "../test/support/process.ts";
import { replay, shadowReport } from "../test/support/replays.ts";
import { policy } from "../test/support/story.ts";
import { scalesIn } from "./held.ts";
import { saturate } from "./load.ts";
import { firstReads, headgateDialect, mix } from "./mix.ts";
import { writePast } from "./past.ts";
import { MACHINE } from "./usage.ts";

const { values: options } = parseArgs({
  options: {
    mode: { type: "string", multiple: true, default: ["embedded", "kafka"] },
    events: { type: "string", multiple: true, default: ["100000", "1000000"] },
    open: { type: "string", default: "2000" },
    ttl: { type: "string" },
    seconds: { type: "string", default: "10" },
  },
});
const RUNS = 3;
const ALL_CORES = `0-${availableParallelism() - 1}`;

/** It blocks what was held, and changes nothing else. No session is resumed, so its lifetime changes only the cost. */
const candidate = {
  ...policy,
  session_ttl_seconds: options.ttl && Number(options.ttl),
  rules: policy.rules.map((rule) => ({ ...rule, action: "block" })),
};
/** The same answers, from other exposure rules. The arguments must then be opened and read again. */
const reaiming = { ...candidate, exposure_rules: policy.exposure_rules.toReversed() };

const pin = ({ child }, cores: string) => execFileSync("taskset", ["-a", "-p", "-c", cores, String(child.pid)]);

/** The work's result, how long it took, and the most memory that the process held meanwhile. */
async function watched({ child }, work) {
  let peakKib = 0;
  const sample = () => {
    const status = child.exitCode === null ? readFileSync(`/proc/${child.pid}/status`, "utf8") : "";
    peakKib = Math.max(peakKib, Number(/VmRSS:\s+(\d+)/.exec(status)?.[1] ?? 0));
  };
  const [timer, startMs] = [setInterval(sample, 20), performance.now()];
  const report = await work().finally(() => clearInterval(timer));
  if (report.newly_blocked === 0 || report.changed !== report.newly_blocked || report.unjudged > 0) {
    throw new Error(`the replay is wrong: ${JSON.stringify(report).slice(0, 300)}`);
  }
  return {
    perSecond: Math.round((1000 * report.events) / (performance.now() - startMs)),
    mib: Math.round(peakKib / 1024),
  };
}

async function measureSpeed(run) {
  const runs = [];
  for (let count = 0; count < RUNS; count++) runs.push(await run());
  const speeds = runs.map(({ perSecond }) => perSecond);
  const median = speeds.toSorted((a, b) => a - b)[Math.floor(RUNS / 2)];
  return {
    "events/s, median": median,
    "each run": speeds.join(" "),
    "peak MiB": Math.max(...runs.map(({ mib }) => mib)),
  };
}

async function measureFile(env) {
  const [trace, file] = ["history.jsonl", "candidate.json"].map((name) => join(env.HEADGATE_DATA_DIR, name));
  writeFileSync(file, JSON.stringify(candidate));
  await headgate(["export", "--out", trace], env).exited;
  const args = ["replay", "--policy", file, "--from", trace, "--json"];
  const speed = await measureSpeed(() => {
    const command = launch("taskset", ["-c", "0", process.execPath, BIN, ...args]);
    return watched(command, async () => JSON.parse((await command.exited).stdout));
  });
  const scales = scalesIn(join(env.HEADGATE_DATA_DIR, "held-by-command"));
  return { ...speed, "held MiB": await scales.addedBy(() => headgate(args, scales.env).exited) };
}

async function measureLive(admin: Client) {
  const seconds = Number(options.seconds);
  await admin.register();
  const script = mix(headgateDialect());
  await saturate(admin.url, firstReads(headgateDialect()), 64);
  await saturate(admin.url, script, 64, seconds);
  const rows = [];
  const measure = async (beside: string) => {
    for (const connections of [64, 1]) {
      const { perSecond, p99Ms, wrong, refused } = await saturate(admin.url, script, connections, seconds);
      rows.push({ beside, connections, "calls/s": perSecond, "p99 ms": p99Ms, wrong: wrong + refused });
    }
  };
  await measure("nothing");
  let isMeasuring = true;
  const replaying = (async () => {
    while (isMeasuring) await replay(admin, { policy: candidate }, 1000);
  })();
  await measure("a replay");
  isMeasuring = false;
  await replaying;
  await admin.ok("PUT", `${FLOW}/shadow`, { policy: candidate });
  await shadowReport(admin);
  await measure("a shadow");
  return rows;
}

async function measure(mode: string, events: number, isLongest: boolean) {
  const dataDir = mkdtempSync(join(tmpdir(), "headgate-bench-"));
  const started = [];
  const keep = (running) => started[started.push(running) - 1];
  try {
    const env = {
      HEADGATE_PORT: "0",
      HEADGATE_DATA_DIR: dataDir,
      HEADGATE_ADMIN_KEY: ADMIN_KEY,
      HEADGATE_RUNTIME_KEY: RUNTIME_KEY,
      HEADGATE_SIEM_TOPICS: "none",
    };
    const logger = pino({ level: "error" });
    if (mode === "kafka") {
      env.HEADGATE_KAFKA_BROKERS = keep(await startKafka({ dataDir, say() {} })).brokers.join(",");
      env.HEADGATE_REDIS_URL = keep(await startRedis({ dataDir, say() {} })).url;
    }
    const log = await (mode === "kafka"
      ? openKafkaLog({
          brokers: [env.HEADGATE_KAFKA_BROKERS],
          clientId: "bench",
          topicPrefix: "",
          partitions: 4,
          logger,
        })
      : openSqliteLog({ file: join(dataDir, "log.sqlite"), logger }));
    createKeyringFile(join(dataDir, "keyring.json"));
    await writePast(
      { log, codecs: await openCodecs() },
      new Sealer(readKeyring(join(dataDir, "keyring.json"))),
      events,
      Number(options.open),
    );
    await log.close();

    // The first start reads all decisions and leaves a checkpoint and the audit index, so the second starts idle.
    const first = keep(headgate(mode === "kafka" ? ["serve", "--kafka"] : ["serve"], env));
    const early = new Client(await urlOf(first), ADMIN_KEY);
    const isBusy = async () =>
      /^headgate_sink_backlog_decisions\S* [1-9]/m.test((await early.send("GET", "/metrics")).text);
    do await sleep(5000);
    while ((await early.send("GET", "/v1/tenant/me/audit?limit=1")).status !== 200 || (await isBusy()));
    await first.stop();
    const scales = scalesIn(join(dataDir, "held-by-service"));
    const service = keep(headgate(mode === "kafka" ? ["serve", "replay"] : ["serve"], { ...env, ...scales.env }));
    const server =
      mode === "kafka" ? keep(headgate(["serve", "front", "decider", "recorder", "approvals"], env)) : service;
    const admin = new Client(await urlOf(server), ADMIN_KEY);
    await service.prints(/started|serving/);
    await admin.ok("GET", `${FLOW}/replays`);

    // First, so that what the replay's thread needs to start is counted.
    const heldMib = await scales.addedBy(() => replay(admin, { policy: reaiming }, 50));
    pin(service, "0");
    const speeds = [];
    for (const [changes, each] of Object.entries({ rules: candidate, "exposure too": reaiming })) {
      const speed = await measureSpeed(() => watched(service, () => replay(admin, { policy: each }, 50)));
      speeds.push({ from: mode, changes, events, ...speed, "held MiB": heldMib });
    }
    pin(service, ALL_CORES);
    if (mode === options.mode[0]) {
      speeds.push({
        from: "a file",
        changes: "any",
        events,
        ...(await measureFile({ ...env, HEADGATE_URL: admin.url, HEADGATE_KEY: ADMIN_KEY })),
      });
    }
    return { speeds, live: isLongest ? (await measureLive(admin)).map((row) => ({ mode, ...row })) : [] };
  } finally {
    for (const running of started.reverse()) await running.stop();
    rmSync(dataDir, { recursive: true });
  }
}

console.log(MACHINE);
for (const mode of options.mode) {
  for (const events of options.events) {
    console.log(`Measuring ${mode} at ${events} events...`);
    const isLongest = events === options.events.at(-1) && options.seconds !== "0";
    const { speeds, live } = await measure(mode, Number(events), isLongest);
    console.table(speeds);
    if (isLongest) console.table(live);
    if (live.some(({ wrong }) => wrong > 0)) process.exitCode = 1;
  }
}
