import { eventually } from "@headgate/log/testing";
import { expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { describeCluster } from "../../support/cluster.ts";
import { growthAt, metricsUrlOf, scrape } from "../../support/metrics.ts";
import { readContract, textWithSsn } from "../../support/story.ts";
import { OUTPUT } from "../support/http.ts";
import { newTrace } from "../support/trails.ts";

const ofDecider = (name: string, partition: number) => `${name}{group="deciders",partition="${partition}"}`;

export function describeServicesApart() {
  describeCluster("telemetry of services that run apart", { HEADGATE_METRICS_PORT: "0" }, (cluster) => {
    const deciderUrl = (tenant) => metricsUrlOf(cluster.deciderOf(tenant).process);

    test("a decider tells which partition it holds, and has no other service's metrics", async () => {
      const metrics = await scrape(await deciderUrl({ partition: 1 }));
      expect([0, 1].map((partition) => metrics[ofDecider("headgate_partition_held", partition)])).toStrictEqual([0, 1]);
      expect(Object.keys(metrics).join()).not.toMatch(/recorders|headgate_scans|headgate_checks/);
    });

    test("a decider and a front that have started say on that port that they are ready", async () => {
      const urls = [await deciderUrl({ partition: 0 }), await metricsUrlOf(cluster.fronts[0].process)];
      for (const url of urls) expect((await fetch(`${url}/readyz`)).status).toBe(200);
    });

    test("a lost Redis shows as lag, and then as a rebuild", async () => {
      const tenant = await cluster.newTenant();
      const url = await deciderUrl(tenant);
      const [growth, lag] = [await growthAt(url), ofDecider("headgate_partition_lag_records", tenant.partition)];
      let checking: Promise<unknown>;
      await cluster.crashRedis(async () => {
        checking = tenant.a.check("not-yet-cached", readContract);
        await eventually(() => scrape(url)).toMatchObject({ [lag]: 1 });
      });
      await checking;
      await eventually(growth).toMatchObject({ 'headgate_restore_duration_seconds_count{view="rebuilt"}': 1 });
      await eventually(() => scrape(url)).toMatchObject({ [lag]: 0, headgate_decider_restoring_partitions: 0 });
    });

    test("a stray decision counts as a fencing, and an unreadable event as a dead letter", async () => {
      const { partition, a } = await cluster.newTenant();
      const growth = await growthAt(await deciderUrl({ partition }));
      const rubbish = [{ key: "x", value: Buffer.from("rubbish") }];
      await cluster.history.log.append({ topic: "decisions", partition }, rubbish);
      await a.check("s", readContract);
      await cluster.history.log.append({ topic: "tool-events", partition }, rubbish);
      await eventually(growth).toMatchObject({
        'headgate_decider_doubts_total{cause="fenced"}': 1,
        'headgate_restore_duration_seconds_count{view="kept"}': 1,
        'headgate_decisions_total{outcome="Rejected",action="undecodable"}': 1,
        headgate_dead_letters_total: 1,
      });
    });

    test("a scrape goes on without the lag while the log is out of reach", async () => {
      const url = await metricsUrlOf(cluster.recorder.process);
      const lag = 'headgate_partition_lag_records{group="recorders",partition="0"}';
      await eventually(() => scrape(url)).toHaveProperty([lag]);
      cluster.recorder.proxy.goDown();
      const metrics = await scrape(url);
      expect(metrics).toHaveProperty("headgate_scans_in_hand");
      expect(metrics).not.toHaveProperty([lag]);
    });

    test("a late scan is counted and keeps its trace, and a refusal for overload is counted", async () => {
      const tenant = await cluster.newTenant();
      const front = await cluster.add("front", { HEADGATE_DECISION_TIMEOUT_MS: "3000", HEADGATE_IN_FLIGHT_MAX: "2" });
      const [agent, traceparent] = [front.for(tenant.a), newTrace()];
      await cluster.recorder.stop();
      const call = { agent_key: AGENT, session_id: "s", tool_name: "notes_read" };
      const sending = () => agent.send("POST", OUTPUT, { ...call, tool_output: textWithSsn }, { traceparent });
      const statuses = (await Promise.all([sending(), sending()])).map(({ status }) => status);
      expect(statuses.sort()).toStrictEqual([200, 429]);
      expect(await scrape(front.url)).toMatchObject({
        headgate_overdue_scans_total: 1,
        'headgate_overload_refusals_total{reason="tenant_full"}': 1,
      });

      await cluster.recorder.start();
      const traced = async () =>
        (await cluster.history.decisions(tenant.id))
          .filter((decision) => decision.traceparent === traceparent)
          .map(({ outcome }) => outcome.tags);
      await eventually(traced).toStrictEqual([["unscanned"], ["PII", "SSN"]]);
    });
  });
}
