/** Each service in a process of its own: its memory under load, its CPU at rest, and what the log and the gateway cost. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { AGENT } from "../test/support/client.ts";
import { connectMcp, outcomeOf, startCountingServer } from "../test/support/mcp.ts";
import { percentiles, saturate } from "./load.ts";
import { firstReads, headgateDialect, mix, outputs } from "./mix.ts";
import { onStage } from "./stage.ts";
import { cpuMs, residentMb, untilQuiet } from "./usage.ts";

const MEMBERS = ["decider", "recorder", "approvals", "replay", "sinks"];
const OUTPUT_BYTES = 4000;
const GATEWAY_CALLS = 1500;
/** Longer than the time between checkpoints, so that the last has been written. */
const SETTLE_MS = 35_000;
/** Long enough that one collection does not decide the figure. */
const REST_SECONDS = 120;

const { values: options } = parseArgs({ options: { seconds: { type: "string", default: "20" } } });
const seconds = Number(options.seconds);

/** What the broker's disk holds of each topic. */
function topicBytes(stage): Record<string, number> {
  const [data, bytes] = [join(stage.folder, "kafka", "data"), {}];
  for (const path of readdirSync(data, { recursive: true, encoding: "utf8" })) {
    const topic = /^services\.(.+)-\d+\/\d+\.log$/.exec(path)?.[1];
    if (topic) bytes[topic] = (bytes[topic] ?? 0) + statSync(join(data, path)).size;
  }
  return bytes;
}

function checked(result) {
  if (result.wrong + result.refused > 0) throw new Error(`${result.wrong} wrong answers, ${result.refused} refusals`);
  return result;
}

/** The SDK's client calls one tool at a time, by turns directly and through the gateway. The first third warms up. */
async function timeGateway(stage, admin) {
  const upstream = await startCountingServer();
  stage.keep({ stop: () => upstream.close() });
  await admin.ok("PUT", "/v1/tenant/me/mcp-gateway/upstreams/tools", { url: upstream.url });
  const { key } = await admin.issueKey("runtime", { agent_id: AGENT });
  const ways = [];
  for (const [way, url] of Object.entries({
    directly: upstream.url,
    "by the gateway": `${admin.url}/gateway/tools/mcp`,
  }))
    ways.push({ way, ms: [], client: await connectMcp(url, key, "auto", {}, {}, (stop) => stage.keep({ stop })) });
  for (let call = 0; call < GATEWAY_CALLS; call++) {
    for (const { client, ms } of ways) {
      const startedAtMs = performance.now();
      const result = await client.callTool({ name: "drive_read_file", arguments: { file_id: `contract-${call}` } });
      if (outcomeOf(result) !== "ok") throw new Error(JSON.stringify(result));
      if (call >= GATEWAY_CALLS / 3) ms.push(performance.now() - startedAtMs);
    }
  }
  const rowOf = ({ way, ms }) => ({ way, "p50 ms": percentiles(ms, [0.5])[0], "p99 ms": percentiles(ms, [0.99])[0] });
  console.table(ways.map(rowOf));
}

await onStage(async (stage) => {
  const settings = { ...(await stage.settings("services", "kafka")), HEADGATE_ALLOWED_HOSTS: "127.0.0.1" };
  const members = MEMBERS.map((name) => [name, stage.start([name], settings).child.pid]);
  const { url, admin, pid: front } = await stage.serve(["front"], settings);
  const pids = Object.fromEntries([["front", front], ...members]);

  const first = checked(await saturate(url, firstReads(headgateDialect()), 64));
  const { calls, perSecond } = checked(await saturate(url, mix(headgateDialect()), 64, seconds));
  await untilQuiet(pids.sinks);
  console.log(`${perSecond} calls a second at 64 connections, and these bytes of log for each:`);
  const perCall = Object.entries(topicBytes(stage)).map(([topic, bytes]) => [topic, bytes / (first.calls + calls)]);
  console.table(Object.fromEntries(perCall.filter(([, n]) => n >= 1).map(([topic, n]) => [topic, Math.round(n)])));

  const scanned = checked(await saturate(url, outputs(OUTPUT_BYTES), 16, seconds));
  console.log(`${scanned.perSecond} outputs of ${OUTPUT_BYTES} bytes a second at 16 connections`);
  await timeGateway(stage, admin);

  await sleep(SETTLE_MS);
  const before = Object.values(pids).map(cpuMs);
  await sleep(1000 * REST_SECONDS);
  console.table(
    Object.entries(pids).map(([service, pid], n) => ({
      service,
      "peak MB": residentMb(pid).peak,
      "idle MB": residentMb(pid).now,
      "idle % of a core": Number(((cpuMs(pid) - before[n]) / (10 * REST_SECONDS)).toFixed(1)),
    })),
  );
});
