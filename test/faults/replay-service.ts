import { ApiKey, eventually } from "@headgate/log/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { commandFor, failed } from "../e2e/support/command.ts";
import { REPLAYS, refusal, SHADOW } from "../e2e/support/http.ts";
import { type Cluster, gate } from "../support/cluster.ts";
import { headgate } from "../support/process.ts";
import { ended, inBrief, replay, shadowReport } from "../support/replays.ts";
import { policy, publish, readContract } from "../support/story.ts";

export function describeReplayService(cluster: Cluster) {
  describe("the replay service, in a process of its own", () => {
    let service: Awaited<ReturnType<Cluster["add"]>>;
    beforeAll(async () => {
      service = await cluster.add("replay");
    });

    /** Until the gate opens, a replay gets as far as its first event. */
    function stall() {
      const { opened, open } = gate();
      service.proxy.onRequest = (apiKey, frame) => apiKey === ApiKey.fetch && frame.includes("tool-events") && opened;
      return open;
    }
    const statuses = async (admin) => (await admin.ok("GET", REPLAYS)).replays.map(({ status }) => status).reverse();

    test("joins no group but its own, and writes nothing but its replies", async () => {
      const { admin, a } = await cluster.newTenant();
      await a.check("s", readContract);
      const named = new Set();
      service.proxy.onRequest = (apiKey, frame) => {
        if (![ApiKey.produce, ApiKey.offsetCommit, ApiKey.heartbeat].includes(apiKey)) return;
        const prefix = cluster.env.HEADGATE_TOPIC_PREFIX;
        for (const after of frame.toString("latin1").split(prefix).slice(1)) named.add(/^[a-z-]+/.exec(after)[0]);
      };

      expect(inBrief(await replay(admin))).toStrictEqual({ calls: 1 });

      await eventually(() => [...named].sort()).toStrictEqual(["queries", "replay", "replies"]);
    });

    test("runs a tenant's jobs in turn, refuses a fifth, and frees the turn of one that is cancelled", async () => {
      const [{ admin }, other] = await Promise.all([cluster.newTenant(), cluster.newTenant()]);
      const open = stall();
      const jobs = [];
      for (let count = 0; count < 4; count++) jobs.push(await admin.ok("POST", REPLAYS, {}));
      const theirs = await other.admin.ok("POST", REPLAYS, {});
      await eventually(() => statuses(admin)).toStrictEqual(["running", "queued", "queued", "queued"]);
      await eventually(() => statuses(other.admin)).toStrictEqual(["running"]);
      expect(await refusal(admin.send("POST", REPLAYS, {}))).toBe(
        "429 4 replays are unfinished. Wait for one, or cancel it.",
      );

      for (const { id } of jobs.slice(0, 2).reverse()) await admin.ok("POST", `${REPLAYS}/${id}/cancel`);

      await eventually(() => statuses(admin)).toStrictEqual(["cancelled", "cancelled", "running", "queued"]);
      open();
      await Promise.all([ended(admin, jobs[3]), ended(other.admin, theirs)]);
      expect(await statuses(admin)).toStrictEqual(["cancelled", "cancelled", "done", "done"]);
      expect(service.lines.filter(({ level }) => level >= 50)).toStrictEqual([]);
    });

    test("has a job cancelled by Ctrl-C in the command that started it", async () => {
      const { admin } = await cluster.newTenant();
      const open = stall();
      const command = headgate(["replay"], { HEADGATE_URL: admin.url, HEADGATE_KEY: admin.key });
      await eventually(() => statuses(admin)).toStrictEqual(["running"]);

      expect(await command.stop("SIGINT")).toStrictEqual(failed("headgate: the replay was cancelled\n"));
      expect(await statuses(admin)).toStrictEqual(["cancelled"]);
      open();
    });

    test("says that a shadow is behind while it cannot read, and the command waits for the whole report", async () => {
      const { admin, a } = await cluster.newTenant({ ...policy, rules: [] });
      const open = stall();
      await admin.ok("PUT", SHADOW, { policy });
      for (const call of [readContract, publish]) await a.check("s", call);
      const gated = commandFor(admin)("shadow report --json --fail-on newly-blocked");

      expect(await admin.ok("GET", SHADOW)).toMatchObject({ caught_up: false, report: { calls: 0 } });
      open();
      expect(await gated).toMatchObject({ code: 2, stdout: expect.stringContaining('"newly_blocked": 1') });
    });

    test("holds up no call while it is dead, and its shadow then has every one of them", async () => {
      const { admin, a, b } = await cluster.newTenant({ ...policy, rules: [] });
      await admin.ok("PUT", SHADOW, { policy });
      await a.check("s", readContract);
      await service.stop("SIGKILL");

      expect([await a.action("s", publish), await b.action("s", publish)]).toStrictEqual(["pass", "pass"]);

      await service.start();
      expect(inBrief(await shadowReport(admin))).toStrictEqual({ calls: 3, changed: 2, newly_blocked: 2 });
      expect(inBrief(await replay(admin))).toStrictEqual({ calls: 3 });
    });
  });
}
