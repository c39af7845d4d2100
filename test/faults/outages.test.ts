import { ApiKey, eventually } from "@headgate/log/testing";
import { beforeAll, expect, test } from "vitest";
import { AGENT, FLOW, newSession } from "../support/client.ts";
import { describeCluster, gate } from "../support/cluster.ts";
import { mailIn, mailOut, policy, publish, readContract, textWithSsn } from "../support/story.ts";
import { describeReplayService } from "./replay-service.ts";
import { describeStatus } from "./status.ts";

const FAILING_OPEN = { ...policy, fail_closed: false };
const HASTY = { HEADGATE_DECISION_TIMEOUT_MS: "1000" };
const check = (client, call) =>
  client.send("POST", "/v1/shield/tool/check", { agent_key: AGENT, session_id: newSession(), ...call });

describeCluster("outages", {}, (cluster) => {
  let front: Awaited<ReturnType<typeof cluster.add>>;
  beforeAll(async () => {
    front = await cluster.add("front", HASTY);
  });

  /** A tenant that the front knows, and the tenant's runtime key on that front. */
  async function tenantOn(service, tenantPolicy = policy) {
    const tenant = await cluster.newTenant(tenantPolicy);
    await eventually(async () => (await service.for(tenant.a).send("GET", `${FLOW}/policy`)).status).toBe(200);
    return { ...tenant, agent: service.for(tenant.a) };
  }

  test("a policy that fails open allows a read with the log out of reach, and it counts later", async () => {
    const [tenant, session] = [await tenantOn(front, FAILING_OPEN), newSession()];
    front.proxy.goDown();

    expect(await tenant.agent.check(session, readContract)).toMatchObject({ allowed: true, degraded: true });
    expect(await tenant.agent.output(session, textWithSsn)).toMatchObject({ tags: ["unscanned"], degraded: true });
    expect(await tenant.b.records(session)).toStrictEqual([]);
    await front.stop("SIGKILL");
    await cluster.settle();

    const records = async () => (await tenant.b.records(session)).map(({ tool, tags }) => [tool, tags]);
    await eventually(records).toStrictEqual([
      ["drive_read_file", []],
      ["notes_read", ["PII", "SSN"]],
    ]);
    expect([await tenant.b.action(session, publish), await tenant.b.action(session, mailOut)]).toStrictEqual([
      "block",
      "block",
    ]);
  });

  test("by default an outage blocks what a rule or a record concerns, and nothing else", async () => {
    const { agent } = await tenantOn(front);
    const watched = await tenantOn(front);
    await front.for(watched.admin).ok("PUT", "/v1/tenant/me", { mode: "monitor" });
    front.proxy.goDown();
    const answers = await Promise.all([readContract, publish, mailIn].map((call) => agent.check(newSession(), call)));
    expect(answers.map(({ action, degraded }) => [action, degraded])).toStrictEqual([
      ["block", true],
      ["block", true],
      ["pass", true],
    ]);
    const outputs = await Promise.all([agent, watched.agent].map((client) => client.output(newSession(), "text")));
    expect(outputs.map(({ allowed }) => allowed)).toStrictEqual([false, true]);
  });

  test("a degraded allow is recorded with the block that the rules would have given", async () => {
    const [tenant, session] = [await tenantOn(front, FAILING_OPEN), newSession()];
    await tenant.a.check(session, readContract);
    const { opened, open } = gate();
    cluster.deciderOf(tenant).proxy.onResponse = (apiKey) => apiKey === ApiKey.fetch && opened;

    expect(await tenant.agent.check(session, publish)).toMatchObject({ allowed: true, degraded: true });
    open();

    const last = async () => (await cluster.history.decisions(tenant.id)).slice(-2);
    await eventually(async () => (await last())[1].outcome.kind).toBe("DegradedAnswerRecorded");
    const [late, degraded] = await last();
    expect(late.outcome.kind).toBe("CallExpired");
    expect(degraded.outcome).toMatchObject({ allowed: true, supersedes: late.cause, verdict: { action: "block" } });
  });

  test("an unknown key, a query and /readyz get 503, and /healthz does not", async () => {
    const { agent } = await tenantOn(front);
    front.proxy.goDown();
    const answers = await Promise.all([
      check(agent.as("never-issued"), mailIn),
      agent.send("GET", `${FLOW}/policy`),
      agent.send("GET", "/healthz"),
    ]);
    expect(answers.map(({ status }) => status)).toStrictEqual([503, 503, 200]);
    await eventually(async () => (await agent.send("GET", "/readyz")).status).toBe(503);
    front.heal();
    await eventually(async () => (await agent.send("GET", "/readyz")).status).toBe(200);
  });

  test("while Redis is down nothing is decided, and afterwards nothing is forgotten", async () => {
    const [tenant, session] = [await tenantOn(front), newSession()];
    await tenant.a.check(session, readContract);
    await cluster.crashRedis(async () => {
      expect(await tenant.agent.check(newSession(), publish)).toMatchObject({ action: "block", degraded: true });
    });
    expect(await tenant.b.check(session, publish)).toMatchObject({ action: "block", degraded: false });
  });

  test("a full spool and too many calls in flight are refusals, never allows", async () => {
    const small = await cluster.add("front", { ...HASTY, HEADGATE_SPOOL_BYTES_MAX: "10", HEADGATE_IN_FLIGHT_MAX: "8" });
    const { agent } = await tenantOn(small, FAILING_OPEN);
    small.proxy.goDown();
    const answers = await Promise.all(Array.from({ length: 10 }, () => check(agent, readContract)));
    expect(new Set(answers.map(({ status }) => status))).toStrictEqual(new Set([429, 503]));
    expect(answers.find(({ status }) => status === 503).json.detail).toContain("no room left");
  });

  test("a call that is late behind others that are being decided gets 503, not a degraded allow", async () => {
    const tenant = await tenantOn(front, FAILING_OPEN);
    front.proxy.onRequest = (apiKey) => apiKey === ApiKey.produce && "drop";
    let answer: Awaited<ReturnType<typeof check>> | undefined;
    const asking = check(tenant.agent, readContract).then((reply) => (answer = reply));
    while (!answer) await tenant.b.check(newSession(), mailIn);
    expect((await asking).status).toBe(503);
  });

  test("records that cannot be read go to dead-letters, and their partitions move on", async () => {
    const [tenant, session] = [await cluster.newTenant(), newSession()];
    const junk = [{ key: "junk", value: Buffer.from("not Avro") }];
    const { log } = cluster.history;
    const places = [{ topic: "tool-events", partition: tenant.partition }];
    places.push(...[0, 1].map((partition) => ({ topic: "tool-outputs", partition })));
    const expected = [];
    for (const place of places) expected.push({ ...place, offset: await log.append(place, junk) });

    await tenant.a.output(session, textWithSsn);
    expect(await tenant.b.action(session, mailOut)).toBe("block");

    const letters = async () => (await cluster.history.read("dead-letters", 0)).map(({ value }) => value);
    await eventually(async () => (await letters()).length).toBe(3);
    const whole = expected.map((place) => expect.objectContaining({ ...place, value: junk[0].value }));
    expect(await letters()).toEqual(expect.arrayContaining(whole));
  });

  describeStatus(cluster, () => front);
  describeReplayService(cluster);
});
