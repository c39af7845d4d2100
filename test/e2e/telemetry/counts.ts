import { describe, expect, test } from "vitest";
import { growthAt, metricsUrlOf, scrape } from "../../support/metrics.ts";
import { headgate } from "../../support/process.ts";
import { mailIn, publish, readContract, textWithSsn } from "../../support/story.ts";
import { approve, hold } from "../support/approvals.ts";
import { capabilitiesFor } from "../support/identities.ts";

const judged = (action: string) => `headgate_decisions_total{outcome="CallJudged",action="${action}"}`;

export function describeCounts(world) {
  describe("/metrics", () => {
    test("counts a check, a mint and a gateway's call alike, at the front and at the decider", async () => {
      const tenant = await world.newTenant();
      const [{ mint }, agent] = [await capabilitiesFor(tenant.admin), await tenant.byKey()];
      const growth = await growthAt(tenant.admin.url);
      await tenant.runtime.check("reader", readContract);
      await tenant.runtime.check("reader", publish);
      await mint(mailIn);
      await agent.use("calc");
      // A front may hear of a commit before the decider does.
      await expect.poll(growth, { timeout: 20_000 }).toMatchObject({
        'headgate_checks_total{action="pass"}': 3,
        'headgate_checks_total{action="block"}': 1,
        headgate_check_duration_seconds_count: 4,
        [judged("pass")]: 3,
        [judged("block")]: 1,
        headgate_degraded_total: 0,
      });
      const grown = await growth();
      const decisions = Object.keys(grown).filter((series) => series.startsWith("headgate_decisions_total"));
      expect(grown.headgate_commit_duration_seconds_count).toBe(decisions.reduce((sum, key) => sum + grown[key], 0));
    });

    test("counts scans, pending requests and grants", async () => {
      const { admin, runtime } = await world.newTenant();
      const growth = await growthAt(admin.url);
      await runtime.output("texts", textWithSsn);
      await runtime.output("texts", "Nothing");
      const [id] = [await hold(runtime, "a"), await hold(runtime, "b")];
      await approve(admin, id);
      expect(await growth()).toMatchObject({
        'headgate_scans_total{result="tagged"}': 1,
        'headgate_scans_total{result="clean"}': 1,
        headgate_scanned_bytes_total: JSON.stringify(textWithSsn).length + '"Nothing"'.length,
        headgate_scan_duration_seconds_count: 2,
        headgate_scans_in_hand: 0,
        headgate_approvals_pending: 1,
        headgate_grants_signed_total: 1,
      });
    });

    test("has every service of the process, and no name that a tenant chose", async () => {
      const { id, admin, runtime } = await world.newTenant();
      await admin.ok("PUT", "/v1/tenant/me/sinks/chosen", { settings: { type: "file", file: "headgate" } });
      await runtime.check("chosen", { tool_name: "chosen", agent_key: "chosen" });
      const held = ["deciders", "recorders", "approvals", "replay", "sinks"].flatMap((group) => [
        [`headgate_partition_held{group="${group}",partition="0"}`, 1],
        [`headgate_partition_lag_records{group="${group}",partition="0"}`, 0],
      ]);
      await expect
        .poll(() => scrape(admin.url), { timeout: 20_000 })
        .toMatchObject({
          ...Object.fromEntries(held),
          'headgate_thread_up{thread="sinks"}': 1,
          'headgate_sink_backlog_decisions{reader="file"}': 0,
          process_resident_memory_bytes: expect.any(Number),
          nodejs_eventloop_lag_p99_seconds: expect.any(Number),
        });
      expect((await admin.send("GET", "/metrics")).text).not.toMatch(new RegExp(`chosen|${id}`));
    });

    test("is also on HEADGATE_METRICS_PORT, with /healthz and nothing else", async () => {
      const url = await metricsUrlOf(world.server.process);
      expect(await scrape(url)).toHaveProperty("headgate_spool_bytes");
      expect(await (await fetch(`${url}/healthz`)).json()).toStrictEqual({ status: "ok" });
      expect((await fetch(`${url}/openapi.json`)).status).toBe(404);

      const { port } = new URL(url);
      const second = await headgate(["serve"], { ...world.server.env, HEADGATE_METRICS_PORT: port }).exited;
      expect(second.code).not.toBe(0);
      expect(second.stderr).toContain(`port ${port} is in use: set HEADGATE_METRICS_PORT to another`);
    });
  });
}
