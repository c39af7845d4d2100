import { eventually } from "@headgate/log/testing";
import { describe, expect, test } from "vitest";
import { STATUS } from "../e2e/api/audit.ts";
import type { Cluster } from "../support/cluster.ts";
import { readContract } from "../support/story.ts";

const SILENT = { answering: false, round_trip_ms: null };
const ANSWERING = { answering: true, round_trip_ms: expect.any(Number) };

/** `front` gives one that waits only a short while for a decision. No sinks or replay service has run yet. */
export function describeStatus(cluster: Cluster, front: () => Cluster["fronts"][number]) {
  describe("a tenant's status", () => {
    const statusOf = ({ admin }) => front().for(admin).ok("GET", STATUS);

    test("names the services that are absent, and sees one come", async () => {
      const tenant = await cluster.newTenant();
      await eventually(() => statusOf(tenant)).toMatchObject({
        log: { reachable: true },
        decider: { status: "deciding", round_trip_ms: expect.any(Number), backlog_events: 0 },
        services: { approvals: ANSWERING, replay: SILENT, sinks: SILENT },
        audit_view: null,
        sinks: null,
      });
      await cluster.add("sinks");
      await eventually(() => statusOf(tenant)).toMatchObject({
        services: { approvals: ANSWERING, replay: SILENT, sinks: ANSWERING },
        audit_view: { status: "current" },
        sinks: { enabled: 0 },
      });
    });

    test("counts what waits for a decider that is gone", async () => {
      const tenant = await cluster.newTenant();
      await Promise.all(cluster.deciders.map((decider) => decider.stop()));
      const before = await statusOf(tenant);
      expect(before).toMatchObject({ log: { reachable: true }, decider: { status: "down", round_trip_ms: null } });
      await Promise.all([1, 2, 3].map((n) => front().for(tenant.a).check(`s${n}`, readContract)));
      // Each call and its degraded answer. A probe counts too, once it has landed.
      const waiting = async () => (await statusOf(tenant)).decider.backlog_events - before.decider.backlog_events;
      expect(await waiting()).toBeOneOf([5, 6, 7, 8]);
      await cluster.settle();
      await eventually(async () => (await statusOf(tenant)).decider).toMatchObject({ backlog_events: 0 });
    });

    test("is told with the log out of reach, to a key and to a sign-in, with its own degraded answers", async () => {
      const [tenant, other] = [await cluster.newTenant(), await cluster.newTenant()];
      const [admin, anyone] = [front().for(tenant.admin), front().for(tenant.admin.as(undefined))];
      await statusOf(other);
      const [cookie] = (await admin.send("POST", "/v1/auth/sign-in")).headers.getSetCookie()[0].split(";");
      front().proxy.goDown();
      await Promise.all([1, 2].map((n) => front().for(tenant.a).check(`s${n}`, readContract)));

      const [own, signedIn, others, stranger] = await Promise.all([
        statusOf(tenant),
        anyone.ok("GET", STATUS, undefined, { cookie }),
        statusOf(other),
        anyone.send("GET", STATUS, undefined, { cookie: `${cookie}x` }),
      ]);
      expect(own).toStrictEqual({
        tenant_id: tenant.id,
        log: { reachable: false },
        decider: { status: "down", round_trip_ms: null, backlog_events: null },
        services: { approvals: SILENT, replay: SILENT, sinks: SILENT },
        audit_view: null,
        sinks: null,
        outputs: { needed_for: ["tags", "tag_classifications"], never_reported_by: [] },
        spool: { degraded_answers: 2 },
      });
      expect([signedIn, others.spool, stranger.status]).toStrictEqual([own, { degraded_answers: 0 }, 503]);
      await cluster.settle();
      await eventually(() => statusOf(tenant)).toMatchObject({
        log: { reachable: true },
        spool: { degraded_answers: 0 },
      });
    });
  });
}
