import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openProxy } from "@headgate/log/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { AGENT } from "../support/client.ts";
import { scrape } from "../support/metrics.ts";
import { describeModes, type Mode, startServer } from "../support/server.ts";
import { policy, readContract, textWithSsn } from "../support/story.ts";
import { startUpstreamHost, withUpstream } from "./support/gateway.ts";
import { CHECK, OUTPUT } from "./support/http.ts";
import { newTrace, openTrails } from "./support/trails.ts";
import { describeServicesApart } from "./telemetry/apart.ts";
import { describeCounts } from "./telemetry/counts.ts";
import { describeTraces } from "./telemetry/traces.ts";

/** The settings of a server whose log a test can take away. */
async function breakableLog(mode: Mode) {
  if (mode === "kafka") {
    const proxy = await openProxy();
    return {
      settings: { HEADGATE_KAFKA_BROKERS: proxy.brokers[0] },
      fail: () => proxy.goDown(),
      mend: () => Object.assign(proxy, { down: false }),
      close: () => proxy.close(),
    };
  }
  const flag = ({ env }) => join(env.HEADGATE_DATA_DIR, "full");
  return {
    settings: { NODE_OPTIONS: `--import ${new URL("support/full-disk-preload.js", import.meta.url)}` },
    fail: (server) => writeFileSync(flag(server), ""),
    mend: (server) => rmSync(flag(server)),
    close() {},
  };
}

describeModes("telemetry", (mode) => {
  let host: Awaited<ReturnType<typeof startUpstreamHost>>;
  let log: Awaited<ReturnType<typeof breakableLog>>;
  const world = {
    server: undefined,
    trails: undefined,
    newTenant: async (answers?) => withUpstream(await world.server.admin.newTenant(policy), host.serve(answers)),
  };
  beforeAll(async () => {
    [host, log, world.trails] = [await startUpstreamHost(), await breakableLog(mode), openTrails()];
    const settings = { HEADGATE_METRICS_PORT: "0", HEADGATE_ALLOWED_HOSTS: host.host };
    world.server = await startServer(mode, { ...settings, ...log.settings, ...world.trails.settings });
  });
  afterAll(async () => {
    await world.server?.remove();
    for (const part of [host, log]) part?.close();
    world.trails?.remove();
  });

  describeCounts(world);
  describeTraces(world);

  test("degraded answers are counted, and keep their traces through the spool and a kill -9", async () => {
    const { server, trails } = world;
    await server.admin.register();
    await trails.subscribe(server.admin);
    await server.restart("SIGTERM", { HEADGATE_DECISION_TIMEOUT_MS: "2000" });
    const [ofCall, ofOutput] = [newTrace(), newTrace()];
    const call = { agent_key: AGENT, session_id: "s", ...readContract };

    log.fail(server);
    // The output goes first: a call that timed out so soon after a decision would count as overload.
    await server.runtime.ok("POST", OUTPUT, { ...call, tool_output: textWithSsn }, { traceparent: ofOutput });
    await server.runtime.ok("POST", CHECK, call, { traceparent: ofCall });
    const metrics = await scrape(server.admin.url);
    expect(metrics).toMatchObject({ headgate_degraded_total: 2, headgate_overdue_scans_total: 1 });
    expect(metrics['headgate_decision_timeouts_total{cause="outage"}']).toBeGreaterThan(0);
    expect(metrics.headgate_spool_bytes).toBeGreaterThan(0);
    await server.process.stop("SIGKILL");
    log.mend(server);
    await server.restart("SIGKILL", { HEADGATE_DECISION_TIMEOUT_MS: "30000" });

    await trails.expectTraced(ofCall, ["call allow, degraded"]);
    await trails.expectTraced(ofOutput, ["output tagged", "output tagged"]);
  });
});

describeServicesApart();
