import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { SINKS } from "../e2e/support/http.ts";
import { AGENT } from "../support/client.ts";
import { describeCluster } from "../support/cluster.ts";
import { mailIn, mailOut, publish, readContract } from "../support/story.ts";
import { startOpenSearch } from "./opensearch.ts";
import { startSplunk } from "./stand-ins.ts";

const CALLS = 50_000;
const OUTAGE_MS = 60_000;
const STORY = [readContract, mailIn, mailOut, publish];
const until = (value) => expect.poll(value, { timeout: 600_000, interval: 200 });

/** Gives the action of each answer, by the call's number. */
async function call({ url, key }, first: number, last: number) {
  const [pool, actions] = [new Pool(url), []];
  const headers = { "content-type": "application/json", "x-api-key": key };
  let next = first;
  async function work() {
    for (let number = next++; number < last; number = next++) {
      const who = { agent_key: AGENT, session_id: `s-${number % 997}`, tool_call_id: `${number}` };
      const body = JSON.stringify({ ...who, ...STORY[number % STORY.length] });
      const reply = await pool.request({ method: "POST", path: "/v1/shield/tool/check", headers, body });
      const { action, degraded } = await reply.body.json();
      actions[number - first] = degraded ? "degraded" : action === "pass" ? "allow" : action;
    }
  }
  await Promise.all(Array.from({ length: 64 }, work));
  await pool.close();
  return actions;
}

describeCluster("a sink through faults", { HEADGATE_ALLOWED_HOSTS: "127.0.0.1" }, (cluster) => {
  test(`with OpenSearch down for a minute and the service killed twice, it holds each of ${CALLS} decisions once`, async () => {
    const [openSearch, splunk] = [await startOpenSearch(), await startSplunk()];
    onTestFinished(() => Promise.all([openSearch.remove(), splunk.stop()]));
    const service = await cluster.add("sinks");
    const { admin, a } = await cluster.newTenant();
    const filter = { kinds: ["call"] };
    const settings = { type: "opensearch", url: openSearch.url, format: "headgate" };
    await admin.ok("PUT", `${SINKS}/search`, { settings, filter });
    await admin.ok("PUT", `${SINKS}/splunk`, { settings: { ...splunk.settings, format: "headgate" }, filter });
    const inSplunk = () => new Set(splunk.received.map(({ event }) => event.id));

    // The first death comes while events are flowing, and its successor has another disk.
    const early = call(a, 0, CALLS / 5);
    await until(() => openSearch.count("headgate")).toBeGreaterThan(1000);
    await service.stop("SIGKILL");
    const successor = await cluster.add("sinks");
    const actions = await early;

    await openSearch.stop();
    const outage = sleep(OUTAGE_MS);
    const countBefore = actions.length;
    for (const action of await call(a, countBefore, CALLS)) actions.push(action);
    await until(() => inSplunk().size).toBe(CALLS);
    expect((await admin.ok("GET", `${SINKS}/search`)).sink.delivery.status).toBe("failing");
    await outage;
    await openSearch.start();

    // The second comes in the middle of the backlog.
    await until(() => openSearch.count("headgate")).toBeGreaterThan(countBefore + 2000);
    await successor.stop("SIGKILL");
    expect(await openSearch.count("headgate")).toBeLessThan(CALLS);
    await successor.start();
    await until(() => openSearch.count("headgate")).toBeGreaterThanOrEqual(CALLS);
    await until(async () => (await admin.ok("GET", `${SINKS}/search`)).sink.delivery).toMatchObject({
      status: "ok",
      pending_since: null,
      dead_letters: 0,
    });

    const documents = await openSearch.documents("headgate");
    const stored = documents.map(({ body }) => [Number(body.tool_call_id), body.action]).sort(([x], [y]) => x - y);
    expect(stored).toStrictEqual(actions.map((action, number) => [number, action]));
    expect(documents.map(({ id }) => id).sort()).toStrictEqual([...inSplunk()].sort());
  }, 1_800_000);
});
