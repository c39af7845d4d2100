import { setTimeout as sleep } from "node:timers/promises";
import { tenantPartition } from "@headgate/event-store";
import { describeWithServers } from "@headgate/infra/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { approve, granted, hold, holding } from "../e2e/support/approvals.ts";
import { signedIn } from "../e2e/support/browsers.ts";
import { jumpClock, MOVABLE_CLOCK, setClock } from "../e2e/support/clock.ts";
import { APPROVALS, CAP, CHECK, refusal, TRAIL } from "../e2e/support/http.ts";
import { capabilitiesFor } from "../e2e/support/identities.ts";
import { AGENT } from "../support/client.ts";
import { openHistory } from "../support/history.ts";
import { replay } from "../support/replays.ts";
import { describeModes, startServer } from "../support/server.ts";
import { mailIn, mailOut, publish, readContract } from "../support/story.ts";

const HOUR = 3600;
const DAY = 24 * HOUR;
const policy = { ...holding({ approval_ttl_seconds: 600 }), session_ttl_seconds: 600, principal_scope: "off" };

// Only Headgate's clock moves here. The decider's own tests move the broker's.
describeModes("a wrong clock", (mode) => {
  let server: Awaited<ReturnType<typeof startServer>>;
  let passedSeconds = 0;
  beforeAll(async () => {
    server = await startServer(mode, { ...MOVABLE_CLOCK, HEADGATE_CHECKPOINT_INTERVAL_MS: "100" });
  });
  afterAll(() => server?.remove());

  const now = () => Date.now() / 1000 + passedSeconds;
  function pass(seconds: number) {
    passedSeconds += seconds;
    return setClock(server, passedSeconds);
  }
  const restart = (wrongBySeconds: number) =>
    server.restart("SIGTERM", {
      CLOCK_OFFSET_MS: `${passedSeconds * 1000}`,
      CLOCK_JUMP_MS: `${wrongBySeconds * 1000}`,
    });

  /** Its clients follow the server through a restart. */
  async function newTenant() {
    const { admin, runtime } = await server.admin.newTenant(policy);
    return {
      get admin() {
        return server.admin.as(admin.key);
      },
      get runtime() {
        return server.admin.as(runtime.key);
      },
    };
  }

  /** A tenant with two labelled sessions, a grant, a pending request, a token and a sign-in. */
  async function atWork() {
    const tenant = await newTenant();
    for (const session of ["busy", "idle"]) await tenant.runtime.check(session, readContract);
    const { grant } = await granted(tenant);
    const pending = await hold(tenant.runtime, "pending");
    const [{ headers }, browser] = [await capabilitiesFor(tenant.admin), await signedIn(tenant.admin)];
    return { tenant, grant, pending, headers, browser };
  }

  async function expectNothingLost({ tenant, grant, pending, headers, browser }) {
    const { admin, runtime } = tenant;
    for (const session of ["busy", "idle"]) expect(await runtime.action(session, publish)).toBe("block");
    expect(await runtime.action("s", mailOut, { approval_grant: grant })).toBe("pass");
    const { approval_grant } = await approve(admin, pending);
    expect(await runtime.action("pending", mailOut, { approval_grant })).toBe("pass");
    expect((await runtime.ok("POST", CHECK, { agent_key: AGENT, ...mailIn }, headers)).action).toBe("pass");
    expect((await browser.copy(admin.url).send("GET", APPROVALS)).status).toBe(200);

    const fresh = await approve(admin, await hold(runtime, "fresh"));
    expect(await runtime.action("fresh", mailOut, { approval_grant: fresh.approval_grant })).toBe("pass");
    const { events } = await admin.ok("GET", `${TRAIL}?limit=1`);
    // The broker's clock knows nothing of the time that these tests have let pass, and may date the event.
    expect(events[0].at).toBeGreaterThan((mode === "kafka" ? Date.now() / 1000 : now()) - 30);
    expect(events[0].at).toBeLessThan(now() + 30);
    const report = await replay(admin);
    expect([report.changed, report.unjudged, report.calls >= 12]).toStrictEqual([0, 0, true]);
  }

  test.each([2 * HOUR, 100 * DAY])(
    "that is %d seconds ahead for a moment changes nothing, and is logged",
    async (by) => {
      const work = await atWork();
      await jumpClock(server, by);
      expect(await work.tenant.runtime.action("busy", publish)).toBe("block");
      expect((await work.browser.send("GET", APPROVALS)).status).toBe(200);
      await pass(35);
      expect(await work.tenant.runtime.action("busy", publish)).toBe("block");
      await jumpClock(server, 0);
      await expectNothingLost(work);
      const { stdout, stderr } = server.process.output;
      expect(stdout + stderr).toMatch(
        new RegExp(`${by}.*the system clock has jumped|the system clock has jumped.*${by}`),
      );
    },
  );

  test("that stays ahead for minutes loses nothing, across a restart too", async () => {
    const work = await atWork();
    await jumpClock(server, 100 * DAY);
    await work.tenant.runtime.check("busy", mailIn);
    await pass(70);
    expect(await work.tenant.runtime.action("busy", publish)).toBe("block");
    // The approvals service looks for expired requests once a second.
    await sleep(1200);
    await restart(0);
    await expectNothingLost(work);
  });

  test("that is ahead at the start loses nothing, and is left as soon as it is corrected", async () => {
    const work = await atWork();
    await restart(100 * DAY);
    expect(await work.tenant.runtime.action("busy", publish)).toBe("block");
    const { headers } = await capabilitiesFor(work.tenant.admin, { agent_instance_id: "pod-2" });
    const early = await hold(work.tenant.runtime, "early");
    await sleep(1200);
    await jumpClock(server, 0);
    await expectNothingLost(work);
    expect((await approve(work.tenant.admin, early)).status).toBe("expired");
    expect((await work.tenant.admin.ok("GET", `${APPROVALS}?status=pending`)).total).toBe(0);
    const minting = { tool: "mail_send", resource: "r" };
    expect(await refusal(server.admin.as(undefined).send("POST", `${CAP}/mint`, minting, headers))).toBe(
      "401 agent token expired",
    );
  });

  test("that jumps back revives nothing, and time passes meanwhile", async () => {
    const tenant = await newTenant();
    const [{ grant }, agent] = [await granted(tenant), await capabilitiesFor(tenant.admin, { ttl_seconds: 60 })];
    await jumpClock(server, -2 * HOUR);
    await tenant.runtime.check("other", mailIn);
    await pass(305);
    expect(await tenant.runtime.action("s", mailOut, { approval_grant: grant })).toBe("block");
    expect(await refusal(agent.ask(mailIn))).toBe("401 agent token expired");
    await jumpClock(server, 0);
  });

  // Downtime moves the broker's clock too, which this test cannot do.
  if (mode !== "embedded") return;

  test("is not assumed after downtime: grants have expired at once, and labels an hour later", async () => {
    const { tenant, grant } = await atWork();
    passedSeconds += DAY;
    await restart(0);
    expect(await tenant.runtime.action("s", mailOut, { approval_grant: grant })).toBe("block");
    expect(await tenant.runtime.action("busy", publish)).toBe("block");
    await pass(HOUR);
    expect(await tenant.runtime.action("idle", publish)).toBe("pass");
  });
});

// Deleting the records stands in for a broker that is 100 days ahead, whose retention deletes them itself.
describeWithServers("a broker that deletes history early", () => {
  test("leaves the labels, and verify says what is missing until it would have expired anyway", async () => {
    const quick = { HEADGATE_CHECKPOINT_INTERVAL_MS: "100", HEADGATE_AUDIT_SIGNING_INTERVAL_MS: "200" };
    const server = await startServer("kafka", { ...MOVABLE_CLOCK, ...quick });
    onTestFinished(server.remove);
    const history = await openHistory(server.env);
    onTestFinished(() => history.log.close());
    const { id, admin, runtime } = await server.admin.newTenant(policy);
    await runtime.check("s", readContract);
    const verify = () => server.admin.as(admin.key).ok("POST", `${TRAIL}/verify`, {});
    await expect.poll(verify, { timeout: 20_000 }).toMatchObject({ status: "intact", unsigned: null });
    const { sequence: last } = (await verify()).signed;

    const partition = tenantPartition(history.log, id);
    for (const topic of ["tool-events", "decisions", "audit-checkpoints"]) {
      await history.deleteBefore(topic, partition, (await history.log.bounds({ topic, partition })).end);
    }
    expect(await verify()).toMatchObject({ status: "broken", faults: [{ kind: "missing", sequence: 1 }] });
    expect(await runtime.action("s", publish)).toBe("block");
    const message = expect.stringMatching(
      `^Decisions 1 to ${last} are missing from the start of the log: .* still be kept`,
    );
    expect(await verify()).toMatchObject({ status: "broken", faults: [{ kind: "missing", message }] });

    await setClock(server, 8 * DAY);
    expect((await verify()).status).toBe("broken");
    await history.setRetention("decisions", 7 * DAY * 1000);
    await server.restart("SIGTERM", { CLOCK_OFFSET_MS: `${8 * DAY * 1000}` });
    expect(await verify()).toMatchObject({ status: "intact", faults: [] });
  });
});
