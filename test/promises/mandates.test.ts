import { ApiKey } from "@headgate/log/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { AGENT } from "../support/client.ts";
import { describeCluster } from "../support/cluster.ts";
import { connectMcp, outcomeOf, startCountingServer } from "../support/mcp.ts";
import { policy } from "../support/story.ts";
import { tally } from "../support/tally.ts";

const settings = { HEADGATE_ALLOWED_HOSTS: "127.0.0.1", HEADGATE_CACHED_FACTS_MAX: "1" };
const call = (client, name = "notes_read", args = {}) => client.callTool({ name, arguments: args }).then(outcomeOf);

describeCluster("mandates through two gateways", settings, (cluster) => {
  let upstream: Awaited<ReturnType<typeof startCountingServer>>;
  beforeAll(async () => {
    upstream = await startCountingServer();
  });
  afterAll(() => upstream.close());

  async function mandated(terms = {}) {
    const tenant = await cluster.newTenant(policy);
    const { admin } = tenant;
    await admin.ok("PUT", "/v1/tenant/me/mcp-gateway/upstreams/tools", { url: upstream.url });
    const body = { agentId: AGENT, purposeId: "test", permissions: ["*"], ...terms };
    const { mandateId } = (await admin.ok("POST", "/api/mandates", body)).mandate;
    /** A run, with a client on each front: one of each era of the protocol. */
    async function connected({ run, capability }, fronts = cluster.fronts) {
      const clients = await Promise.all(
        fronts.map(({ url }, index) =>
          connectMcp(`${url}/gateway/tools/mcp`, capability, index % 2 ? "auto" : "legacy"),
        ),
      );
      const delegate = async () =>
        connected(await tenant.b.as(capability).ok("POST", `/api/runs/${run.runId}/delegate`));
      return { id: run.runId, capability, run, clients, delegate };
    }
    const root = await connected(await admin.ok("POST", `/api/mandates/${mandateId}/runs`));
    const receipts = async () => (await admin.ok("GET", `/api/runs/${root.id}/evidence`)).evidence.receipts;
    return { tenant, admin, mandateId, root, receipts, connected };
  }

  describe("promise 2: no stale allow", () => {
    /** Every client calls over and over. Gives the outcomes of the calls that began after `revoke` was answered. */
    async function outcomesAfter(runs, revoke) {
      let isRevoked = false;
      const started = runs.flatMap(({ clients }) => clients.map((client) => call(client)));
      expect(tally(await Promise.all(started))).toStrictEqual({ ok: started.length });
      const keepCalling = async (client) => {
        const outcomes = [];
        while (outcomes.length < 5) {
          const isLate = isRevoked;
          const outcome = await call(client);
          if (isLate) outcomes.push(outcome);
        }
        return outcomes;
      };
      const calling = Promise.all(
        runs.map(async ({ clients }) => tally((await Promise.all(clients.map(keepCalling))).flat())),
      );
      await revoke();
      isRevoked = true;
      return calling;
    }

    test("once a mandate's revocation is answered, no run of its tree is allowed a call", async () => {
      const { admin, mandateId, root } = await mandated();
      const child = await root.delegate();
      const runs = [root, child, await child.delegate(), await root.delegate()];
      const outcomes = await outcomesAfter(runs, () => admin.ok("POST", `/api/mandates/${mandateId}/revoke`));
      expect(outcomes).toStrictEqual(runs.map(() => ({ RUN_INACTIVE: 10 })));
    });

    test("a run's revocation reaches all below it, and no other", async () => {
      const { admin, root } = await mandated();
      const [child, sibling] = [await root.delegate(), await root.delegate()];
      const runs = [root, sibling, child, await (await child.delegate()).delegate()];
      const outcomes = await outcomesAfter(runs, () => admin.ok("POST", `/api/runs/${child.id}/revoke`));
      expect(outcomes).toStrictEqual([{ ok: 10 }, { ok: 10 }, { RUN_INACTIVE: 10 }, { RUN_INACTIVE: 10 }]);
    });

    test("what one run has read binds its whole tree, on either front, after FLUSHALL", async () => {
      const { root } = await mandated();
      const [reader, sibling] = [await root.delegate(), await root.delegate()];
      const publish = (client) => call(client, "github_create_repo", { private: false });
      expect([await publish(sibling.clients[1]), await call(reader.clients[0], "drive_read_file")]).toStrictEqual([
        "ok",
        "ok",
      ]);
      await cluster.redis.flushall();
      expect([await publish(sibling.clients[1]), await publish(root.clients[0])]).toStrictEqual([
        "FLOW_DENIED",
        "FLOW_DENIED",
      ]);
    });
  });

  describe("promise 4: once means once", () => {
    const budgets = [{ tool: "notes_read", maxCalls: 1 }];

    test("100 parallel calls on a budget of one give one allow", async () => {
      const { root, receipts } = await mandated({ budgets });
      const clients = [...root.clients, ...(await root.delegate()).clients];
      const before = upstream.calls.length;

      const outcomes = await Promise.all(Array.from({ length: 100 }, (_, index) => call(clients[index % 4])));

      expect(tally(outcomes)).toStrictEqual({ ok: 1, BUDGET_EXHAUSTED: 99 });
      expect(upstream.calls.length - before).toBe(1);
      expect(tally((await receipts()).map(({ outcome }) => outcome))).toStrictEqual({ SUCCEEDED: 1, NOT_INVOKED: 99 });
    });

    test("a budget stays spent, and its receipts stay, after FLUSHALL and kill -9 of the services", async () => {
      const { root, receipts } = await mandated({ budgets });
      expect(await call(root.clients[0])).toBe("ok");
      await cluster.redis.flushall();
      await Promise.all(
        [...cluster.deciders, ...cluster.fronts, cluster.approvals].map((each) => each.restart("SIGKILL")),
      );

      expect([await call(root.clients[0]), await call(root.clients[1])]).toStrictEqual([
        "BUDGET_EXHAUSTED",
        "BUDGET_EXHAUSTED",
      ]);
      expect((await receipts()).map(({ decision }) => decision)).toStrictEqual(["ALLOW", "DENY", "DENY"]);
    });

    test("with no decision a run's call is refused, though the policy fails open", async () => {
      const { tenant, root, connected } = await mandated();
      await tenant.admin.savePolicy({ ...policy, fail_closed: false });
      const hasty = await cluster.add("front", { HEADGATE_DECISION_TIMEOUT_MS: "1500" });
      const [run] = (await connected(root, [hasty])).clients;
      const keyed = await connectMcp(`${hasty.url}/gateway/tools/mcp`, tenant.a.key, "legacy", {
        "x-agent-key": AGENT,
      });
      hasty.proxy.onRequest = (apiKey) => apiKey === ApiKey.produce && "cut";
      await Promise.all(cluster.deciders.map((decider) => decider.stop()));
      const before = upstream.calls.length;

      expect(await Promise.all([call(run, "by_run"), call(keyed, "by_key")])).toStrictEqual(["UNAVAILABLE", "ok"]);
      expect(upstream.calls.slice(before).map(({ name }) => name)).toStrictEqual(["by_key"]);
    });
  });
});
