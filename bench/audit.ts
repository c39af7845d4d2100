/** The audit index's speed and size. It times the store and the making of a sealed page, without the log or HTTP. */
import { hash } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { gunzipSync } from "node:zlib";
import { sampleEvents } from "@headgate/audit/testing";
import { newKeyring, Sealer } from "@headgate/sealing";
import { TRANSACTION_DECISIONS_MAX } from "../services/sinks/src/store/audit-index.ts";
import { answerPage } from "../services/sinks/src/store/pages.ts";
import { AuditStore } from "../services/sinks/src/store/store.ts";
import { answerSummary } from "../services/sinks/src/store/summary.ts";
import { MACHINE } from "./usage.ts";

const { values: options } = parseArgs({ options: { events: { type: "string", default: "1000000" } } });
const EVENTS = Number(options.events);
const RUNS = 15;
const TENANT = "acme";
const START_MS = Date.UTC(2026, 0, 1);
const INTERVAL_MS = 100;
const SESSION_EVENTS = 20;
const SESSIONS_AT_WORK = 200;

const samples = sampleEvents().filter(({ kind }) => kind !== "test");
const sampleOf = (action: string) => samples.find((each) => each.action === action);
const MIX = [
  ...Array(60).fill(sampleOf("allow")),
  ...Array(15).fill(sampleOf("recorded")),
  ...Array(5).fill(sampleOf("block")),
  ...samples,
];
const hex = (text: string, chars: number) => hash("sha256", text).slice(0, chars);
const sessionId = (session: number) => `session-${hex(`session ${session}`, 32)}`;
const traceId = (number: number) => hex(`trace ${number}`, 32);
const sessionOf = (number: number) =>
  Math.floor(number / (SESSION_EVENTS * SESSIONS_AT_WORK)) * SESSIONS_AT_WORK + (number % SESSIONS_AT_WORK);

/** One event in 200 is a small tenant's. A few agents and tools do most of the work, and half the events have a trace. */
function entryOf(number: number) {
  const digest = hash("sha256", `decision ${number}`, "buffer");
  const skewed = (byte: number, count: number) => Math.floor((digest[byte] / 256) ** 3 * count);
  const sample = MIX[digest.readUInt16BE(0) % MIX.length];
  const [decision_hash, session] = [digest.toString("hex"), sessionOf(number)];
  const event = {
    ...sample,
    id: `${decision_hash.slice(0, 32)}-0`,
    tenant_id: number % 200 === 199 ? "small" : TENANT,
    sequence: number + 1,
    at: (START_MS + number * INTERVAL_MS) / 1000,
    agent: `agent-${session % 2 === 0 ? 0 : session % 500}`,
    session_id: sessionId(session),
    user: `user-${session % 2000}`,
    tool: `tool_${skewed(2, 200)}`,
    tool_call_id: `call_${hex(`call ${number}`, 24)}`,
    rules: sample.rules.map((_, at) => `rule-${skewed(3 + at, 30)}`),
    request_id: sample.request_id && hex(`request ${number}`, 22),
    traceparent: number % 2 === 0 ? `00-${traceId(number)}-${hex(`span ${number}`, 16)}-01` : null,
    decision_hash,
  };
  return { offset: number, hash: digest, events: [event] };
}

function timed(work: () => unknown): number {
  const startMs = performance.now();
  work();
  return performance.now() - startMs;
}
const total = (times: number[]) => times.reduce((sum, each) => sum + each, 0);
const quantile = (times: number[], share: number) =>
  times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))].toFixed(1);
const spread = (times) => `median ${quantile(times, 0.5)} ms, p99 ${quantile(times, 0.99)}, most ${quantile(times, 1)}`;

const folder = mkdtempSync(join(tmpdir(), "headgate-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const file = join(folder, "view.sqlite");
let store = new AuditStore(file);
console.log(`${MACHINE}\n`);

const transactions = [];
for (let first = 0; first < EVENTS; first += TRANSACTION_DECISIONS_MAX) {
  const length = Math.min(TRANSACTION_DECISIONS_MAX, EVENTS - first);
  const entries = Array.from({ length }, (_, at) => entryOf(first + at));
  transactions.push(timed(() => store.add(entries)));
}
store.close();
const { size } = statSync(file);
console.log(`Indexed ${EVENTS} events at ${Math.round((1000 * EVENTS) / total(transactions))} a second`);
console.log(`A transaction of ${TRANSACTION_DECISIONS_MAX}: ${spread(transactions)}`);
console.log(`On disk: ${(size / 1e6).toFixed(0)} MB, or ${Math.round(size / EVENTS)} bytes an event\n`);

store = new AuditStore(file);
const sealer = new Sealer(newKeyring());
const view = { read: async (query) => query(store, { start: 0, end: EVENTS }) };
const FIELDS = "sinceMs untilMs session agent tool rule action eventKind request trace severity".split(" ");
const ALL = Object.fromEntries(FIELDS.map((field) => [field, null]));
const ask = (filter, { tenant = TENANT, ...more } = {}) =>
  answerPage(view, sealer, tenant, {
    kind: "SearchAudit",
    filter: { ...ALL, ...filter },
    cursor: null,
    limit: 100,
    ...more,
  });

const early = 2 * Math.floor(EVENTS / 200);
const earlyMs = START_MS + early * INTERVAL_MS;
const QUERIES = [
  ["No filter", {}],
  ["No filter, a page near the start", {}, { cursor: (await ask({ untilMs: earlyMs })).next }],
  ["An early hour", { sinceMs: earlyMs, untilMs: earlyMs + 3_600_000 }],
  ["A small tenant", {}, { tenant: "small" }],
  ["An early session", { session: sessionId(sessionOf(early)) }],
  ["An early trace", { trace: traceId(early) }],
  ["A common agent", { agent: "agent-0" }],
  ["A rare agent", { agent: "agent-77" }],
  ["A rule", { rule: "rule-20" }],
  ["An early session and a common kind", { session: sessionId(sessionOf(early)), eventKind: "call" }],
  ["A rare tool and a common action", { tool: "tool_197", action: "allow" }],
  [
    "Agent, tool, rule, action and kind",
    { agent: "agent-0", tool: "tool_1", rule: "rule-1", action: "block", eventKind: "call" },
  ],
  ["Two common values that never meet", { action: "allow", eventKind: "output" }],
  ["The same, with two more", { action: "allow", eventKind: "output", agent: "agent-0", tool: "tool_0" }],
  ["A rare agent, a page of 1,000", { agent: "agent-77" }, { limit: 1000 }],
  ["Follow, with nothing new", {}, { kind: "FollowAudit", cursor: (await ask({})).latest }],
  ["Export, a page of JSON Lines", {}, { kind: "ExportAudit", format: "jsonl" }],
  ["Export, a page of CSV", {}, { kind: "ExportAudit", format: "csv" }],
];
console.log("| Query | Lines | First, ms | Median, ms |\n|---|---|---|---|");
for (const [name, filter, more] of QUERIES) {
  const times = [];
  let answer = null;
  for (let run = 0; run < RUNS; run++) {
    const startMs = performance.now();
    answer = await ask(filter, more);
    times.push(performance.now() - startMs);
  }
  const text = gunzipSync(sealer.open(more?.tenant ?? TENANT, answer.lines)).toString();
  console.log(`| ${name} | ${text.split("\n").length - 1} | ${times[0].toFixed(1)} | ${quantile(times, 0.5)} |`);
}

const DAY_MS = 86_400_000;
const month = { sinceMs: START_MS + 60_000, untilMs: START_MS + 30 * DAY_MS, bucketMs: DAY_MS, limit: 10 };
const summaries = [];
for (let run = 0; run < RUNS; run++) {
  const startMs = performance.now();
  await answerSummary(view, TENANT, { kind: "SummariseAudit", ...month });
  summaries.push(performance.now() - startMs);
}
console.log(`\nA summary of all but the first minute: ${spread(summaries)}`);

const single = Array.from({ length: 500 }, (_, at) => [entryOf(EVENTS + at)]);
console.log(`\nA transaction of 1: ${spread(single.map((entries) => timed(() => store.add(entries))))}`);
const forgotten = Math.floor(EVENTS / 10);
const steps = [];
for (let hasMore = true; hasMore; ) {
  const startMs = performance.now();
  hasMore = store.forget(forgotten);
  steps.push(performance.now() - startMs);
}
console.log(
  `Forgot ${forgotten} events at ${Math.round((1000 * forgotten) / total(steps))} a second: ${spread(steps)}`,
);
store.close();
