import { cpus } from "node:os";
import autocannon from "autocannon";
import { AGENT, RUNTIME_KEY } from "../support/client.ts";
import { mailIn, mailOut, publish, readContract } from "../support/story.ts";

export const MACHINE = `Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`;

const SESSIONS = 4096;
const STORY = [
  [readContract, "pass"],
  [mailIn, "pass"],
  [mailOut, "pass"],
  [publish, "block"],
] as const;

/** Each connection tells the story for its share of the sessions, and waits for each answer before the next call. */
export async function load(url: string, connections: number, seconds: number) {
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
