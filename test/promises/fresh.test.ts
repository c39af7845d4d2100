import { ApiKey, eventually } from "@headgate/log/testing";
import { describe, expect, test } from "vitest";
import { signedIn } from "../e2e/support/browsers.ts";
import { KEYS, SIGN_IN } from "../e2e/support/http.ts";
import { AGENT, FLOW, newSession } from "../support/client.ts";
import { describeCluster, gate } from "../support/cluster.ts";
import { mailIn, mailOut, policy, publish, readContract, textWithSsn } from "../support/story.ts";
import { startTraffic, wrongOnes } from "../support/traffic.ts";

// With no cache, every call reads Redis. Checkpoints are frequent, so rebuilds start from the compacted topics.
const settings = { HEADGATE_CACHED_FACTS_MAX: "1", HEADGATE_CHECKPOINT_INTERVAL_MS: "200" };

describeCluster("each call is judged with all that came before", settings, (cluster) => {
  describe("promise 2: no stale allow", () => {
    /** Makes a change through front A, and asks front B, which hears of neither until `isAsked` holds. */
    async function behindFrontB(change, ask, isAsked) {
      const { opened, open } = gate();
      cluster.fronts[1].proxy.onResponse = (apiKey) => apiKey === ApiKey.fetch && opened;
      await change();
      const answer = ask();
      await eventually(isAsked).toBe(true);
      open();
      return answer;
    }

    async function checkBehind(tenant, change, session, call) {
      const body = { agent_key: AGENT, session_id: session, tool_call_id: "asked", ...call };
      const isAsked = async () =>
        (await cluster.history.events(tenant.id)).some(({ value }) => value.body.call?.use.toolCallId === "asked");
      return behindFrontB(change, () => tenant.b.send("POST", "/v1/shield/tool/check", body), isAsked);
    }

    function queryBehind(change, ask) {
      let isAnswered = false;
      const boundsAsked = () => cluster.fronts[1].proxy.count(ApiKey.listOffsets);
      const before = boundsAsked();
      return behindFrontB(
        change,
        () => ask().finally(() => (isAnswered = true)),
        () => isAnswered || boundsAsked() > before,
      );
    }

    test("a read or an output answered by one front counts at once on the other", async () => {
      const { a, b } = await cluster.newTenant();
      const story = async (_, index) => {
        const [session, first, second] = index % 2 ? [newSession(), a, b] : [newSession(), b, a];
        await first.check(session, readContract);
        const published = await second.action(session, publish);
        await second.output(session, textWithSsn);
        return [published, await first.action(session, mailOut)];
      };
      const actions = await Promise.all(Array.from({ length: 100 }, story));
      expect(actions).toStrictEqual(Array(100).fill(["block", "block"]));
    });

    test("a saved policy counts on a front that has not heard of it", async () => {
      const [tenant, session] = [await cluster.newTenant({ ...policy, exposure_rules: [] }), newSession()];
      await tenant.b.check(session, readContract);
      expect(await tenant.b.action(session, publish)).toBe("pass");
      const { json } = await checkBehind(tenant, () => tenant.admin.savePolicy(policy), session, publish);
      expect(json).toMatchObject({ action: "block", degraded: false });
    });

    test("a revoked key is refused by a front that has not heard of it", async () => {
      const tenant = await cluster.newTenant();
      const { key_id: id, key } = await tenant.admin.issueKey("runtime");
      const holder = { ...tenant, b: tenant.b.as(key) };
      expect(await holder.b.action(newSession(), mailIn)).toBe("pass");
      const revoke = () => tenant.admin.ok("DELETE", `/v1/tenant/me/keys/${id}`);
      expect((await checkBehind(holder, revoke, newSession(), mailIn)).status).toBe(401);
    });

    test("a disabled agent is blocked by a front that has not heard of it", async () => {
      const tenant = await cluster.newTenant();
      expect(await tenant.b.action(newSession(), mailIn)).toBe("pass");
      const disable = () => tenant.admin.ok("PUT", `/v1/agents/registry/${AGENT}`, { status: "disabled" });
      expect((await checkBehind(tenant, disable, newSession(), mailIn)).json.action).toBe("block");
    });

    test("a sign-out counts on a front that has not heard of it", async () => {
      const browser = await signedIn((await cluster.newTenant()).admin);
      const onB = browser.copy(cluster.fronts[1].url);
      await onB.ok("GET", KEYS);
      const { status } = await queryBehind(
        () => browser.ok("DELETE", SIGN_IN),
        () => onB.send("GET", KEYS),
      );
      expect(status).toBe(401);
    });

    test("a query waits for a front that is behind", async () => {
      const tenant = await cluster.newTenant();
      await tenant.b.check(newSession(), mailIn);
      const answer = await queryBehind(
        () => tenant.admin.savePolicy({ ...policy, description: "new" }),
        () => tenant.b.ok("GET", `${FLOW}/policy`),
      );
      expect(answer.policy.description).toBe("new");
    });
  });

  describe("promise 5: Redis is disposable", () => {
    async function afterRead(fault) {
      const [tenant, session, clean] = [await cluster.newTenant(), newSession(), newSession()];
      const read = async () => {
        await tenant.a.check(session, readContract);
        // The view is written after the answer, and before the next commit.
        await tenant.a.check(clean, mailIn);
        await tenant.a.check(clean, mailIn);
      };
      await fault(read, tenant);
      return [await tenant.b.check(session, publish), await tenant.b.check(clean, publish)].map(
        ({ action, degraded }) => (degraded ? "degraded" : action),
      );
    }

    test("after FLUSHALL", async () => {
      const actions = await afterRead(async (read) => {
        await read();
        await cluster.redis.flushall();
      });
      expect(actions).toStrictEqual(["block", "pass"]);
    });

    test("after Redis restarts from an old snapshot", async () => {
      const actions = await afterRead(async (read) => {
        await cluster.redis.save();
        await read();
        await cluster.crashRedis();
      });
      expect(actions).toStrictEqual(["block", "pass"]);
    });

    test("after its keys are rolled back, with no connection lost", async () => {
      const actions = await afterRead(async (read, tenant) => {
        await tenant.a.check(newSession(), mailIn);
        const [key] = await cluster.redis.keys(`*:${tenant.partition}`);
        const snapshot = await cluster.redis.dumpBuffer(key);
        await read();
        await cluster.redis.restore(key, 0, snapshot, "REPLACE");
      });
      expect(actions).toStrictEqual(["block", "pass"]);
    });

    test("from the compacted topics, when both deciders and the old decisions are gone too", async () => {
      const actions = await afterRead(async (read, { partition }) => {
        await read();
        const { end } = await cluster.history.log.bounds({ topic: "decisions", partition });
        const checkpoints = async () => (await cluster.history.read("lineage", partition)).map(({ value }) => value);
        await eventually(
          async () => (await checkpoints()).findLast((e) => e.state.kind === "Checkpoint")?.version,
        ).toBe(end);
        await Promise.all(cluster.deciders.map((decider) => decider.stop()));
        await cluster.redis.flushall();
        await cluster.history.deleteBefore("decisions", partition, end);
        await cluster.fronts[1].stop();
        await cluster.settle();
      });
      expect(actions).toStrictEqual(["block", "pass"]);
    });

    test("when it is flushed again and again under load", async () => {
      const tenant = await cluster.newTenant();
      const traffic = startTraffic([tenant.a, tenant.b]);
      for (let round = 0; round < 6; round++) {
        await traffic.answered(60);
        await cluster.redis.flushall();
      }
      await traffic.answered(60);
      expect(wrongOnes(await traffic.stop())).toStrictEqual([]);
    });

    test("a decider refuses to start on a Redis that may evict", async () => {
      await cluster.redis.config("SET", "maxmemory-policy", "allkeys-lru");
      const start = cluster.deciders[0].restart();
      await expect(start).rejects.toThrow("Redis has maxmemory-policy allkeys-lru, and Headgate needs noeviction");
      await cluster.redis.config("SET", "maxmemory-policy", "noeviction");
    });
  });
});
