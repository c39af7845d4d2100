/** How long one call of nearly 4 MB, under a policy with 150 regexes, holds up the small calls of other sessions. */
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { AGENT, FLOW, newSession } from "../test/support/client.ts";
import { startCountingServer } from "../test/support/counting-server.ts";
import { launch } from "../test/support/process.ts";
import { mailIn, policy } from "../test/support/story.ts";
import { onStage } from "./stage.ts";

const BYTES = 3_900_000;
const REGEXES = 150;
const ROUNDS = 3;

const { values: options } = parseArgs({
  options: { mode: { type: "string", multiple: true, default: ["embedded", "kafka"] }, upstream: { type: "boolean" } },
});

const regexRules = Array.from({ length: REGEXES }, (_, n) => ({
  apps: "mail",
  param: "*",
  matches: `(?i)(project|case)[- ]?${n}[a-z]{2,}\\d+`,
  exposure: "external",
}));
const heavyPolicy = { ...policy, exposure_rules: [...policy.exposure_rules, ...regexRules] };

const filledWith = (piece: string) => piece.repeat(BYTES / piece.length);
const text = {
  to: "finance@acme.example",
  body: filledWith("The project goes on as planned, says bob@acme.example. "),
};
const objects = {
  to: "finance@acme.example",
  rows: Array.from({ length: BYTES / 12 }, (_, n) => ({ a: 1000 + (n % 9000) })),
};

const check = (tool_params) => ({ agent_key: AGENT, session_id: newSession(), tool_name: "mail_send", tool_params });
const hook = (tool_input) => ({
  hook_event_name: "PreToolUse",
  session_id: newSession(),
  cwd: "/",
  tool_name: "mail_send",
  tool_input,
});
const rpc = (args) => ({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "mail_send", arguments: args } });

const CHECK = "/v1/shield/tool/check";
const CASES = [
  { way: "check", holds: "text", path: CHECK, body: check(text) },
  { way: "check", holds: "objects", path: CHECK, body: check(objects) },
  { way: "check, racing a save", holds: "text", path: CHECK, body: check(text), racesSave: true },
  { way: "hook", holds: "text", path: "/v1/hooks/claude-code/call", body: hook(text) },
  { way: "hook", holds: "objects", path: "/v1/hooks/claude-code/call", body: hook(objects) },
  { way: "gateway", holds: "text", path: "/gateway/tools/mcp", body: rpc(text) },
  { way: "gateway", holds: "objects", path: "/gateway/tools/mcp", body: rpc(objects) },
  { way: "simulation", holds: "text", path: `${FLOW}/simulate`, body: { tool_name: "mail_send", tool_params: text } },
];

/** Sends one small call after another until `work` is done, and gives the slowest one's time. */
async function slowestBeside(work: Promise<unknown>, client): Promise<number> {
  let [isDone, slowestMs] = [false, 0];
  const done = work.finally(() => {
    isDone = true;
  });
  while (!isDone) {
    const startMs = performance.now();
    const { degraded } = await client.check(newSession(), mailIn);
    slowestMs = Math.max(slowestMs, degraded ? Number.POSITIVE_INFINITY : performance.now() - startMs);
    await sleep(2);
  }
  await done;
  return Math.round(slowestMs);
}

async function measure(stage) {
  // In a process of its own, so that its parsing does not hold up the small calls.
  const upstream = stage.keep(launch(process.execPath, ["--import", "tsx", import.meta.filename, "--upstream"]));
  const [url] = await upstream.prints(/http\S+/);
  const rows = [];
  for (const mode of options.mode) {
    const settings = {
      ...(await stage.settings(mode, mode)),
      HEADGATE_PARTITIONS: "1",
      HEADGATE_ALLOWED_HOSTS: "127.0.0.1",
    };
    const { admin: first, server } = await stage.serve(mode === "kafka" ? ["--kafka"] : [], settings);
    const { admin, runtime } = await first.newTenant(heavyPolicy);
    await admin.ok("PUT", "/v1/tenant/me/mcp-gateway/upstreams/tools", { url });
    const bound = admin.as((await admin.issueKey("runtime", { agent_id: AGENT })).key);
    await slowestBeside(sleep(2000), runtime);
    rows.push({ mode, way: "none", "slowest small call, ms": await slowestBeside(sleep(3000), runtime) });
    for (const { way, holds, path, body, racesSave } of CASES) {
      const bytes = Buffer.from(JSON.stringify(body));
      const rounds = [];
      for (let round = 0; round < ROUNDS; round++) {
        const startMs = performance.now();
        const sending = bound.ok("POST", path, bytes, { accept: "application/json, text/event-stream" });
        const saving = racesSave && sleep(500).then(() => admin.savePolicy(heavyPolicy));
        const slowestMs = await slowestBeside(Promise.all([sending, saving]), runtime);
        rounds.push({ slowestMs, ownMs: Math.round(performance.now() - startMs) });
      }
      const [{ slowestMs, ownMs }, worst] = rounds.toSorted((a, b) => a.slowestMs - b.slowestMs).slice(ROUNDS >> 1);
      rows.push({ mode, way, holds, "its own ms": ownMs, "slowest small call, ms": slowestMs, worst: worst.slowestMs });
    }
    await server.stop();
  }
  console.table(rows);
}

if (options.upstream) console.log((await startCountingServer()).url);
else await onStage(measure);
