// A call's way through the log and nothing else: two appends and two reads of 300 bytes, all in this process.
import { randomBytes, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Appender, appendAt, landedInPlace, openKafkaLog, openSqliteLog } from "../index.ts";
import { decisions, events, range, silent } from "./records.ts";

const WARM_UP_MS = 5000;
const RUN_MS = 4000;

const brokers = process.argv[2]?.split(",");
const folder = mkdtempSync(join(tmpdir(), "headgate-log-"));
const log = brokers
  ? await openKafkaLog({ brokers, clientId: "bench", topicPrefix: `${randomUUID()}.`, partitions: 1, logger: silent })
  : openSqliteLog({ file: join(folder, "log.sqlite"), logger: silent });

const stopping = new AbortController();
const fromStart = { from: 0, signal: stopping.signal };
const appender = new Appender(log);
const answers = new Map();
const value = randomBytes(300);
let calls = 0;

async function decide() {
  let end = 0;
  for await (const { records } of log.read(events, fromStart)) {
    const { kind } = await appendAt(log, decisions, end, records);
    if (kind !== "landed") throw new Error(`the append was ${kind}`);
    end += records.length;
  }
}

async function answer() {
  for await (const { records } of log.read(decisions, fromStart)) {
    for (const { key } of records.filter(landedInPlace)) {
      answers.get(key)();
      answers.delete(key);
    }
  }
}

async function run(callers, forMs) {
  const latenciesMs = [];
  const cpuBefore = process.cpuUsage();
  const startMs = performance.now();
  await Promise.all(
    range(callers).map(async () => {
      while (performance.now() < startMs + forMs) {
        const key = String(calls++);
        const sentMs = performance.now();
        await Promise.all([
          new Promise((resolve) => answers.set(key, resolve)),
          appender.append(events, { key, value }),
        ]);
        latenciesMs.push(performance.now() - sentMs);
      }
    }),
  );
  const { user, system } = process.cpuUsage(cpuBefore);
  const percentile = (share) => +latenciesMs.sort((a, b) => a - b)[Math.floor(share * latenciesMs.length)].toFixed(1);
  return {
    callers,
    "calls/s": Math.round((1000 * latenciesMs.length) / (performance.now() - startMs)),
    "p50 ms": percentile(0.5),
    "p99 ms": percentile(0.99),
    "CPU µs/call": Math.round((user + system) / latenciesMs.length),
  };
}

const loops = Promise.all([decide(), answer()]);
await run(16, WARM_UP_MS);
console.table([await run(1, RUN_MS), await run(64, RUN_MS), await run(512, RUN_MS)]);
stopping.abort();
await loops;
await log.close();
rmSync(folder, { recursive: true });
