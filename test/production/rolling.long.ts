import { once } from "node:events";
import { Agent, request } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { Client, newSession } from "../support/client.ts";
import { describeCluster } from "../support/cluster.ts";
import { startTraffic, wrongOnes } from "../support/traffic.ts";

// A session outlasts the wait for a decision, so a handover that relied on a timeout would show as a degraded answer.
const settings = { HEADGATE_DRAIN_MS: "3000", HEADGATE_KAFKA_SESSION_TIMEOUT_MS: "60000" };

/** What a load balancer does: it sends each request to a front that was ready when it last asked, and never retries. */
function balance(fronts) {
  const ready = new Set(fronts);
  let turn = 0;
  const poll = setInterval(() => {
    for (const front of fronts) {
      front
        .for({})
        .ok("GET", "/readyz?degraded=ok")
        .then(
          () => ready.add(front),
          () => ready.delete(front),
        );
    }
  }, 200);
  onTestFinished(() => clearInterval(poll));
  const client = (key: string) =>
    Object.defineProperty(new Client("", key), "url", { get: () => [...ready][turn++ % ready.size].url });
  return { ready, client };
}

describeCluster("a rolling restart", settings, (cluster) => {
  test("of every service under load gives each call its right answer, once", { timeout: 400_000 }, async () => {
    const { fronts, deciders, recorder, approvals, history } = cluster;
    const others = [
      recorder,
      approvals,
      ...(await Promise.all(["recorder", "replay", "sinks"].map((n) => cluster.add(n)))),
    ];
    const tenants = new Map();
    while (tenants.size < 2) {
      const tenant = await cluster.newTenant();
      tenants.set(tenant.partition, tenant);
    }
    const balancer = balance(fronts);
    const loads = [...tenants.values()].map(({ id, runtime }) => ({
      id,
      traffic: startTraffic([balancer.client(runtime.key)], 4),
    }));
    const scans = [];
    let isRolling = true;
    const scanning = (async () => {
      const agent = balancer.client(tenants.get(0).runtime.key);
      while (isRolling) scans.push((await agent.output(newSession(), "SSN 536-90-4399")).tags.join());
    })();

    for (const service of [...deciders, ...fronts, ...others]) {
      await Promise.all(loads.map(({ traffic }) => traffic.answered(30)));
      expect((await service.stop("SIGTERM")).code).toBe(0);
      await service.start();
      await vi.waitUntil(() => balancer.ready.size === 2, 30_000);
    }
    isRolling = false;
    await scanning;

    expect(new Set(scans)).toStrictEqual(new Set(["PII,SSN"]));
    const results = await Promise.all(loads.map(async ({ id, traffic }) => ({ id, answers: await traffic.stop() })));
    for (const { id, answers } of results) {
      expect(wrongOnes(answers)).toStrictEqual([]);
      expect((await history.verdicts(id)).sort()).toStrictEqual(answers.map(({ id, action }) => [id, action]).sort());
    }
    console.log(`${results.flatMap(({ answers }) => answers).length} calls and ${scans.length} outputs`);
  });

  test("a draining front is not ready, still answers, and ends each kept connection after its answer", async () => {
    const [front] = cluster.fronts;
    const agent = new Agent({ keepAlive: true });
    onTestFinished(() => agent.destroy());
    async function kept() {
      const asked = request(`${front.url}/healthz`, { agent }).end();
      const [answer] = await once(asked, "response");
      await once(answer.resume(), "end");
      return [answer.statusCode, answer.headers.connection, asked.reusedSocket];
    }
    expect(await kept()).toStrictEqual([200, "keep-alive", false]);
    const stopped = front.stop("SIGTERM");
    await vi.waitUntil(async () => (await front.for({}).send("GET", "/readyz?degraded=ok")).status === 503, 10_000);
    expect(await kept()).toStrictEqual([200, "close", true]);
    expect((await stopped).code).toBe(0);
  });

  test("with the log out of reach, a front is still ready for a balancer that accepts degraded answers", async () => {
    const front = await cluster.add("front", { HEADGATE_DECISION_TIMEOUT_MS: "1000" });
    front.proxy.goDown();
    await vi.waitUntil(async () => (await front.for({}).send("GET", "/readyz")).status === 503, 30_000);
    expect(await front.for({}).ok("GET", "/readyz?degraded=ok")).toStrictEqual({ status: "ready" });
  });
});
