/** What a webhook and the audit say of calls that a front answered by itself. */
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiKey, eventually } from "@headgate/log/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { SINKS } from "../e2e/support/http.ts";
import { startReceivers } from "../e2e/support/receivers.ts";
import { FLOW } from "../support/client.ts";
import { describeCluster, gate } from "../support/cluster.ts";
import { startServer } from "../support/server.ts";
import { policy, publish, readContract } from "../support/story.ts";

const AUDIT = "/v1/tenant/me/audit";
const TIMEOUT_MS = 1500;
const HASTY = { HEADGATE_DECISION_TIMEOUT_MS: String(TIMEOUT_MS) };
const FAIL_OPEN = { ...policy, fail_closed: false };

const FINDINGS = { rules: ["never-publish"], exposure: "public", sources: [{ tool: "drive_read_file" }] };
const WENT_AHEAD = { action: "allow", refused: false, degraded: true, severity: "high", ...FINDINGS };
const WAS_BLOCKED = { action: "block", refused: true, degraded: true };

const receivers = await startReceivers();
const REACH = { HEADGATE_ALLOWED_HOSTS: receivers.host };
afterAll(() => receivers.close());

/** A tenant with a webhook sink. Its session `read` has read a contract, and any other session is clean. */
async function watched({ admin, runtime }, agent = runtime) {
  const receiver = receivers.add();
  await admin.ok("PUT", `${SINKS}/siem`, { settings: receiver.settings });
  await eventually(async () => (await agent.send("GET", `${FLOW}/policy`)).status).toBe(200);
  await runtime.check("read", readContract);
  await eventually(receiver.brief).toContain("call allow");
  const { latest } = await admin.ok("GET", AUDIT);
  const sends = (events) => events.filter(({ tool }) => tool === publish.tool_name);
  return {
    admin,
    publishIn: (session: string) => agent.check(session, publish),
    sent: () => sends(receiver.events),
    followed: async () => sends((await admin.ok("GET", `${AUDIT}/follow?after=${latest}&timeout=0`)).events),
    /** Waits for the degraded answer, and checks that the audit has that one event for the call. */
    async audited() {
      await eventually(() => this.sent().some(({ degraded }) => degraded)).toBe(true);
      const answer = this.sent().find(({ degraded }) => degraded);
      expect(sends((await admin.ok("GET", AUDIT)).events)).toStrictEqual([answer]);
      const { totals, allowed_against_policy } = await admin.ok("GET", `${AUDIT}/summary`);
      const blocks = Number(answer.refused);
      expect([totals.allow, totals.block, allowed_against_policy]).toStrictEqual([2 - blocks, blocks, 1 - blocks]);
      return answer;
    },
  };
}

/** During the outage, a forbidden send goes ahead where the policy fails open, and by default a harmless one is blocked. */
async function answerBoth({ open, closed }) {
  const answers = await Promise.all([open.publishIn("read"), closed.publishIn("clean")]);
  expect(answers).toMatchObject([
    { allowed: true, degraded: true },
    { allowed: false, degraded: true },
  ]);
}

async function expectOneTrueEventEach({ open, closed }) {
  const events = [await open.audited(), await closed.audited()];
  expect([open.sent(), closed.sent()]).toStrictEqual(events.map((event) => [event]));
  expect(events).toMatchObject([WENT_AHEAD, { ...WAS_BLOCKED, severity: "medium", rules: [] }]);
  expect(JSON.stringify(events[0])).not.toMatch(/block|prevent/i);
  expect((await open.admin.ok("GET", `${AUDIT}?severity=high`)).events).toStrictEqual([events[0]]);
  expect(await open.admin.ok("POST", `${AUDIT}/verify`, {})).toMatchObject({ status: "intact" });
  return events;
}

describeCluster("the events of degraded answers, across processes", REACH, (cluster) => {
  let [front, sinks] = [];
  beforeAll(async () => {
    [front, sinks] = await Promise.all([cluster.add("front", HASTY), cluster.add("sinks")]);
  });

  async function tenants() {
    const made = await Promise.all([FAIL_OPEN, policy].map((each) => cluster.newTenant(each)));
    const [open, closed] = await Promise.all(made.map((tenant) => watched(tenant, front.for(tenant.a))));
    return { open, closed };
  }

  /** The front's calls reach the log, but it hears no decision, and its own answers wait until the thaw. */
  function cutOffFront() {
    const { opened, open } = gate();
    front.proxy.onResponse = (apiKey) => apiKey === ApiKey.fetch && opened;
    front.proxy.onRequest = (_apiKey, frame) => frame.includes("no decision within") && opened;
    return open;
  }

  test("a frozen decider", async () => {
    const both = await tenants();
    for (const { process } of cluster.deciders) process.child.kill("SIGSTOP");
    await answerBoth(both).finally(() => {
      for (const { process } of cluster.deciders) process.child.kill("SIGCONT");
    });
    await expectOneTrueEventEach(both);
  });

  test("a frozen Redis", async () => {
    const both = await tenants();
    await cluster.redis.call("CLIENT", "PAUSE", TIMEOUT_MS + 1000, "ALL");
    await answerBoth(both);
    await expectOneTrueEventEach(both);
  });

  test("a frozen broker", async () => {
    const both = await tenants();
    // The broker is shared with other tests, so the services' proxies hold its traffic in place of a real freeze.
    const { opened, open } = gate();
    for (const { proxy } of [front, sinks, ...cluster.deciders])
      Object.assign(proxy, { onRequest: () => opened, onResponse: () => opened });
    await answerBoth(both).finally(open);
    await expectOneTrueEventEach(both);
  });

  test("a broker that freezes with the verdicts committed, and whose readers hear them before the answers", async () => {
    const both = await tenants();
    const [thawFront, thawSinks] = [cutOffFront(), gate()];
    sinks.proxy.onResponse = (apiKey) => apiKey === ApiKey.fetch && thawSinks.opened;
    await answerBoth(both).finally(thawSinks.open);
    await sleep(500);
    const followed = [await both.open.followed(), await both.closed.followed()];
    thawFront();
    const events = await expectOneTrueEventEach(both);
    expect(followed).toStrictEqual([[], []]);
    expect(events.map(({ supersedes }) => supersedes)).toStrictEqual([expect.any(String), expect.any(String)]);
  });

  test("a verdict that was delivered while its front was cut off is corrected by name, also after a restart", async () => {
    const both = await tenants();
    const thaw = cutOffFront();
    await answerBoth(both);
    const pair = [both.open, both.closed];
    await eventually(() => pair.map((tenant) => tenant.sent()[0]?.action)).toStrictEqual(["block", "allow"]);
    await sinks.restart().finally(thaw);
    for (const tenant of pair) {
      const [answer, [{ id }]] = [await tenant.audited(), tenant.sent()];
      const expected = tenant === both.open ? WENT_AHEAD : WAS_BLOCKED;
      expect(answer).toMatchObject({
        ...expected,
        supersedes: id,
        message: expect.stringContaining(`replaces event ${id}`),
      });
    }
  });
});

describe("the events of degraded answers, on a slow disk", () => {
  let server: Awaited<ReturnType<typeof startServer>>;
  beforeAll(async () => {
    const preload = new URL("../e2e/support/slow-disk-preload.js", import.meta.url);
    server = await startServer("embedded", { ...HASTY, ...REACH, NODE_OPTIONS: `--import=${preload}` });
  });
  afterAll(() => server.remove());

  test.each([
    ["shorter than the timeout, so that a verdict is committed and heard too late", 0.55 * TIMEOUT_MS],
    ["longer than the timeout", 1.1 * TIMEOUT_MS],
  ])("each sync is %s", async (_, syncMs) => {
    const made = await Promise.all([FAIL_OPEN, policy].map((each) => server.admin.newTenant(each)));
    const [open, closed] = await Promise.all(made.map((tenant) => watched(tenant)));
    const slow = join(server.env.HEADGATE_DATA_DIR, "slow");
    writeFileSync(slow, String(syncMs));
    await answerBoth({ open, closed });
    await eventually(() => open.sent().length * closed.sent().length).toBeGreaterThan(0);
    rmSync(slow);
    await expectOneTrueEventEach({ open, closed });
  });
});
