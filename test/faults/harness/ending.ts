/** What a run does once its clients are quiet: it saves the log, and has the history replayed and verified. */
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { FLOW } from "../../support/client.ts";
import { saveLog } from "../checker/files.ts";
import { type Deployment, PARTITIONS } from "./deployment.ts";
import type { Tenant } from "./tenant.ts";
import type { Topics } from "./topics.ts";
import { until } from "./waiting.ts";

const STILL_MS = 1500;
/** The checker reads the first two, and searches all for what should have been sealed. */
const SAVED = ["tool-events", "decisions", "lineage", "control", "approvals", "tool-outputs"] as const;

/** Spools and late scans reach the log after their answers. */
export async function saveSettledLog(topics: Topics, folder: string) {
  const places = SAVED.flatMap((topic) => PARTITIONS.map((partition) => ({ topic, partition })));
  const ends = async () => String(await Promise.all(places.map(async (at) => (await topics.bounds(at)).end)));
  await until("the log is still", async () => (await ends()) === (await sleep(STILL_MS).then(ends)));
  async function* records() {
    for (const at of places) yield* topics.records(at);
  }
  await saveLog(folder, records());
}

async function replay(tenant: Tenant, lacking: "nothing" | "history" | "key") {
  const start = async () => (await tenant.send(0, { kind: "query" }, { path: `${FLOW}/replays`, body: {} })).json;
  const path = `${FLOW}/replays/${(await until("a replay starts", start)).id}`;
  const hasEnded = async () => (await sleep(200).then(() => tenant.query(0, path))).json?.ended_at;
  await until("the replay ends", hasEnded, 300_000);
  const read = ({ status, report }) => ({
    said: status,
    counts: report && {
      calls: report.calls,
      changed: report.changed + report.rules_changed,
      unjudged: report.unjudged,
    },
  });
  await until("its report is read", async () => {
    return (await tenant.send(0, { kind: "replay", lacking }, { method: "GET", path, read })).json;
  });
}

async function verifyChain(tenant: Tenant) {
  let cursor: string | undefined;
  async function hasEnded() {
    const request = { path: "/v1/tenant/me/audit/verify", body: { cursor }, read: ({ status }) => ({ said: status }) };
    const { json } = await tenant.send(0, { kind: "verify-chain" }, request);
    cursor = json?.cursor ?? cursor;
    return json && json.status !== "running";
  }
  await until("the chain is verified", hasEnded, 300_000);
}

/** Replays once the older half of the decisions has gone, as by retention. */
async function replayWithoutHistory(topics: Topics, tenants: readonly Tenant[]) {
  for (const partition of PARTITIONS) {
    const at = { topic: "decisions", partition } as const;
    await topics.deleteBefore(at, (await topics.bounds(at)).end >> 1);
  }
  await Promise.all(tenants.map((tenant) => replay(tenant, "history")));
}

/** Replays once the key that sealed every argument has been destroyed. */
async function replayWithoutKey({ env, fronts, others }: Deployment, tenant: Tenant) {
  const keyring = JSON.parse(readFileSync(env.HEADGATE_KEYRING_FILE, "utf8"));
  const sealingKeys = { next: randomBytes(32).toString("base64url") };
  writeFileSync(env.HEADGATE_KEYRING_FILE, JSON.stringify({ ...keyring, sealWith: "next", sealingKeys }));
  await Promise.all([fronts[0], others.replay].map((service) => service.stop("SIGTERM").then(() => service.start())));
  await replay(tenant, "key");
}

export async function replayAndVerify(deployment: Deployment, topics: Topics, tenants: readonly Tenant[]) {
  await Promise.all(tenants.flatMap((tenant) => [replay(tenant, "nothing"), verifyChain(tenant)]));
  await replayWithoutHistory(topics, tenants);
  await replayWithoutKey(deployment, tenants[0]);
}
