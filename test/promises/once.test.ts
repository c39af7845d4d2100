import { ApiKey, eventually } from "@headgate/log/testing";
import { expect, test } from "vitest";
import { MARK_FIELD } from "../../services/decider/src/state-store/redis-scripts.ts";
import { AGENT, flowResult, newSession } from "../support/client.ts";
import { describeCluster, gate } from "../support/cluster.ts";
import { mailIn, mailOut, policy, readCustomer } from "../support/story.ts";
import { tally } from "../support/tally.ts";

const APPROVALS = "/v1/tenant/me/agentic/approvals";
const REPLAYED = "Cross-app flow approval grant rejected: approval replay detected (nonce already used)";
const CAP_REPLAYED = "cap replay detected (nonce already used)";

const settings = { HEADGATE_CACHED_FACTS_MAX: "1", HEADGATE_CHECKPOINT_INTERVAL_MS: "200" };

describeCluster("promise 4: once means once", settings, (cluster) => {
  /** Held through front B, and approved through front A. */
  async function approved(tenant) {
    const session = newSession();
    await tenant.a.check(session, readCustomer);
    const id = flowResult(await tenant.b.check(session, mailOut)).details.request_id;
    const { approval_grant } = await tenant.admin.ok("POST", `${APPROVALS}/${id}/approve`, { approver: "dana" });
    const send = (client, proof = { approval_grant }) => client.check(session, mailOut, proof);
    return { id, send, outcome: async (client) => flowResult(await send(client)).message };
  }

  async function minted({ admin, a }) {
    const subject = { user_sub: "dana", agent_id: AGENT, agent_instance_id: "one", session_id: newSession() };
    const { agent_token } = await admin.ok("POST", "/v1/tenant/me/agent-auth/agent-token", subject);
    const mint = { tool: mailIn.tool_name, resource: "outbox", ttl_seconds: 60 };
    const { cap_token } = await a.ok("POST", "/v1/shield/cap/mint", mint, { "x-agent-token": agent_token });
    const body = { cap_token, expected_tool: mint.tool };
    return async (client) => (await client.as(undefined).ok("POST", "/v1/shield/cap/verify", body)).error ?? "valid";
  }

  const raced = (tenant, use) =>
    Promise.all(Array.from({ length: 200 }, (_, index) => use(index % 2 ? tenant.a : tenant.b, index)));

  test("200 parallel uses of one grant through two fronts give one allow", async () => {
    const tenant = await cluster.newTenant();
    const { outcome } = await approved(tenant);
    expect(tally(await raced(tenant, outcome))).toStrictEqual({
      "Cross-app flow approved by signed grant": 1,
      [REPLAYED]: 199,
    });
  });

  test("two grants for one request, and its id, give one allow between them", async () => {
    const tenant = await cluster.newTenant();
    const { id, send } = await approved(tenant);
    const { approval_grant } = await tenant.b.ok("GET", `${APPROVALS}/${id}/wait`);
    const proofs = [undefined, { approval_grant }, { approval_request_id: id }];
    const answers = await raced(tenant, (client, index) => send(client, proofs[index % 3]));
    expect(tally(answers.map(({ action }) => action))).toStrictEqual({ pass: 1, block: 199 });
  });

  test("200 parallel verifications of one capability give one that is valid", async () => {
    const tenant = await cluster.newTenant();
    expect(tally(await raced(tenant, await minted(tenant)))).toStrictEqual({ valid: 1, [CAP_REPLAYED]: 199 });
  });

  const faults = {
    FLUSHALL: () => cluster.redis.flushall(),
    "a rollback of its keys": (key, snapshot) => cluster.redis.restore(key, 0, snapshot, "REPLACE"),
    "Redis restarting from before the spend": () => cluster.crashRedis(),
    "kill -9 of both deciders": () => Promise.all(cluster.deciders.map((each) => each.restart("SIGKILL"))),
    "kill -9 of both fronts": () => Promise.all(cluster.fronts.map((each) => each.restart("SIGKILL"))),
    "kill -9 of the approvals service and the recorder": () =>
      Promise.all([cluster.approvals, cluster.recorder].map((each) => each.restart("SIGKILL"))),
  };

  test.each(Object.keys(faults))("what is spent stays spent, and what is not still works, after %s", async (fault) => {
    const tenant = await cluster.newTenant();
    const [spent, unspent, verify] = [await approved(tenant), await approved(tenant), await minted(tenant)];
    await cluster.redis.save();
    const [key] = await cluster.redis.keys(`*:${tenant.partition}`);
    const snapshot = await cluster.redis.dumpBuffer(key);
    expect([(await spent.send(tenant.a)).action, await verify(tenant.a)]).toStrictEqual(["pass", "valid"]);
    // The view is written after the answer. A write that met the fault would notice it before any read could.
    const { end } = await cluster.history.log.bounds({ topic: "decisions", partition: tenant.partition });
    await eventually(async () => Number.parseInt(await cluster.redis.hget(key, MARK_FIELD), 10)).toBeGreaterThanOrEqual(
      end - 1,
    );

    await faults[fault](key, snapshot);

    expect([await spent.outcome(tenant.b), await verify(tenant.b)]).toStrictEqual([REPLAYED, CAP_REPLAYED]);
    expect([(await unspent.send(tenant.b)).action, await unspent.outcome(tenant.a)]).toStrictEqual(["pass", REPLAYED]);
    const { approvals } = await tenant.b.ok("GET", APPROVALS);
    expect(approvals.map(({ status }) => status)).toStrictEqual(["consumed", "consumed"]);
  });

  test("a spend whose answer was lost stays spent", async () => {
    const tenant = await cluster.newTenant();
    const { id, send, outcome } = await approved(tenant);
    cluster.fronts[1].proxy.onResponse = (apiKey) => apiKey === ApiKey.fetch && gate().opened;
    const lost = send(tenant.b).catch(() => "no answer");
    await eventually(async () => (await tenant.a.ok("GET", `${APPROVALS}/${id}`)).status).toBe("consumed");
    await cluster.fronts[1].stop("SIGKILL");

    expect([await lost, await outcome(tenant.a)]).toStrictEqual(["no answer", REPLAYED]);
  });

  test("a denial on one front voids the grant on the other", async () => {
    const tenant = await cluster.newTenant();
    const { id, outcome } = await approved(tenant);
    await tenant.admin.ok("POST", `${APPROVALS}/${id}/deny`, { approver: "omar" });
    expect(await outcome(tenant.b)).toBe("Cross-app flow approval grant rejected: approval request was denied");
  });

  test("with no decider, a grant and a capability admit nothing, though the policy fails open", async () => {
    const tenant = await cluster.newTenant({ ...policy, fail_closed: false });
    const [{ send }, verify] = [await approved(tenant), await minted(tenant)];
    const hasty = (await cluster.add("front", { HEADGATE_DECISION_TIMEOUT_MS: "1000" })).for(tenant.a);
    await Promise.all(cluster.deciders.map((decider) => decider.stop()));

    const answers = await Promise.all([hasty.check(newSession(), mailOut), send(hasty), verify(hasty)]);

    expect(answers).toMatchObject([
      { action: "pass", degraded: true },
      { action: "block", degraded: true },
      "cap could not be checked: no decision came in time",
    ]);
  });
});
