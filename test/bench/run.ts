/** Decisions a second over HTTP, in both modes. Every answer is checked, so a fast wrong one does not count. */
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import autocannon from "autocannon";
import { ADMIN_KEY, AGENT, Client, RUNTIME_KEY } from "../support/client.ts";
import { headgate, urlOf } from "../support/process.ts";
import { mailIn, mailOut, policy, publish, readContract } from "../support/story.ts";

const SESSIONS = 4096;
const STORY = [
  [readContract, "pass"],
  [mailIn, "pass"],
  [mailOut, "pass"],
  [publish, "block"],
] as const;

const { values: options } = parseArgs({
  options: {
    mode: { type: "string", multiple: true, default: ["embedded", "kafka"] },
    connections: { type: "string", multiple: true, default: ["64", "1"] },
    seconds: { type: "string", default: "10" },
    "warm-up": { type: "string", default: "15" },
  },
});

/** Each connection tells the story for its share of the sessions, and waits for each answer before the next call. */
async function load(url: string, connections: number, seconds: number) {
  const latenciesMs = [];
  let [wrong, clients] = [0, 0];
  const request = (session_id: string, [call, action]) => ({
    method: "POST",
    path: "/v1/shield/tool/check",
    headers: { "content-type": "application/json", "x-api-key": RUNTIME_KEY },
    body: JSON.stringify({ agent_key: AGENT, session_id, ...call }),
    onResponse(status: number, body: string) {
      const answer = JSON.parse(body);
      if (status !== 200 || answer.action !== action || answer.degraded) wrong += 1;
    },
  });
  const setupClient = (client) => {
    const id = clients++;
    const sessions = Array.from({ length: Math.ceil(SESSIONS / connections) }, (_, n) => `session-${id}-${n}`);
    client.setRequests(sessions.flatMap((session) => STORY.map((step) => request(session, step))));
  };
  const run = autocannon({ url, connections, duration: seconds, setupClient });
  run.on("response", (_client, _status, _bytes, ms) => latenciesMs.push(ms));
  const { errors, duration } = await run;
  const sorted = Float64Array.from(latenciesMs).sort();
  const at = (share: number) => Number(sorted[Math.floor(share * sorted.length)].toFixed(1));
  const perSecond = Math.round(sorted.length / duration);
  return { "decisions/s": perSecond, "p50 ms": at(0.5), "p99 ms": at(0.99), wrong: wrong + errors };
}

async function measure(mode: string) {
  const dataDir = mkdtempSync(join(tmpdir(), "headgate-bench-"));
  const server = headgate(mode === "kafka" ? ["serve", "--kafka"] : ["serve"], {
    HEADGATE_PORT: "0",
    HEADGATE_DATA_DIR: dataDir,
    HEADGATE_ADMIN_KEY: ADMIN_KEY,
    HEADGATE_RUNTIME_KEY: RUNTIME_KEY,
  });
  try {
    const admin = new Client(await urlOf(server), ADMIN_KEY);
    await admin.register();
    await admin.savePolicy(policy);
    await load(admin.url, 64, Number(options["warm-up"]));
    const rows = [];
    for (const connections of options.connections.map(Number)) {
      rows.push({ mode, connections, ...(await load(admin.url, connections, Number(options.seconds))) });
    }
    return rows;
  } finally {
    await server.stop();
    rmSync(dataDir, { recursive: true });
  }
}

console.log(
  `Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}, shared by the load and all servers`,
);
const rows = [];
for (const mode of options.mode) {
  console.log(`Measuring ${mode}...`);
  rows.push(...(await measure(mode)));
}
console.table(rows);
process.exitCode = rows.some(({ wrong }) => wrong > 0) ? 1 : 0;
