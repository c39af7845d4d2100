import { ApiKey, eventually, onFirst } from "@headgate/log/testing";
import { describe, expect, test } from "vitest";
import { newSession } from "../support/client.ts";
import { describeCluster, gate } from "../support/cluster.ts";
import { publish, readContract } from "../support/story.ts";
import { startTraffic, wrongOnes } from "../support/traffic.ts";

const toDecisions = (apiKey, frame) => apiKey === ApiKey.produce && frame.includes("decisions");

describeCluster("the log holds each answer, once", {}, (cluster) => {
  async function expectEachRecordedOnce(tenant, answers) {
    expect(wrongOnes(answers)).toStrictEqual([]);
    const heard = answers.map(({ id, action }) => [id, action]);
    expect((await cluster.history.verdicts(tenant.id)).sort()).toStrictEqual(heard.sort());
  }

  describe("promise 1: no unrecorded answer", () => {
    const hastyFront = () => cluster.add("front", { HEADGATE_DECISION_TIMEOUT_MS: "1000" });

    test("a decision that the broker never got is no answer", async () => {
      const [tenant, front] = [await cluster.newTenant(), await hastyFront()];
      await front.for(tenant.admin).records("warm-up");
      for (const { proxy } of cluster.deciders) proxy.onRequest = (...frame) => toDecisions(...frame) && "cut";

      const answer = await front.for(tenant.a).check(newSession(), readContract);

      expect(answer.degraded).toBe(true);
      expect(await cluster.history.verdicts(tenant.id)).toStrictEqual([]);
    });

    test("a decision that landed in the wrong place is no answer", async () => {
      const [tenant, front] = [await cluster.newTenant(), await hastyFront()];
      await front.for(tenant.admin).records("warm-up");
      const [{ record }] = await cluster.history.read("decisions", tenant.partition);
      let appends = 0;
      cluster.deciderOf(tenant).proxy.onRequest = (...frame) => {
        if (!toDecisions(...frame)) return;
        // A zombie's late copy of an old decision takes the place that this append was meant for.
        const zombie = () => cluster.history.log.append({ topic: "decisions", partition: tenant.partition }, [record]);
        return ++appends === 1 ? zombie() : "cut";
      };

      const answer = await front.for(tenant.a).check(newSession(), readContract, { tool_call_id: "displaced" });

      const strays = await cluster.history.strays(tenant.id);
      expect(strays.map(({ value }) => value.outcome.use?.toolCallId)).toContain("displaced");
      expect(await cluster.history.verdicts(tenant.id)).toStrictEqual([]);
      expect(answer.degraded).toBe(true);
    });

    test("every answer is in the log, though each decider in turn is killed under load", async () => {
      const tenant = await cluster.newTenant();
      const traffic = startTraffic([tenant.a, tenant.b]);
      await traffic.answered(100);
      const first = cluster.deciderOf(tenant);
      const second = cluster.deciders.find((decider) => decider !== first);
      await first.stop("SIGKILL");
      await traffic.answered(100);
      await Promise.all([first.start(), second.stop("SIGKILL")]);
      await traffic.answered(100);
      await expectEachRecordedOnce(tenant, await traffic.stop());
    });
  });

  describe("promise 3: one call, one decision", () => {
    test("an event that a front sends again after a lost ack is decided once", async () => {
      const tenant = await cluster.newTenant();
      const calls = async () => (await cluster.history.events(tenant.id)).filter(({ value }) => value.body.call);
      // The answer is kept back, or the front would have no need to send again.
      const sentTwice = eventually(async () => (await calls()).length).toBe(2);
      const lose = onFirst(ApiKey.produce, () => "cut");
      const held = Promise.resolve(sentTwice);
      cluster.fronts[0].proxy.onResponse = (apiKey, frame) => (apiKey === ApiKey.fetch ? held : lose(apiKey, frame));

      await tenant.a.check(newSession(), readContract, { tool_call_id: "resent" });
      await tenant.a.check(newSession(), readContract, { tool_call_id: "next" });

      expect(await cluster.history.verdicts(tenant.id)).toStrictEqual([
        ["resent", "pass"],
        ["next", "pass"],
      ]);
    });

    test("a whole history that is delivered again, to a decider with no memory, changes nothing", async () => {
      const [tenant, session] = [await cluster.newTenant(), newSession()];
      await tenant.admin.ok("DELETE", `/v1/tenant/me/flow-control/sessions/${session}`);
      await tenant.a.check(session, readContract, { tool_call_id: "read" });
      const events = (await cluster.history.events(tenant.id)).map(({ record }) => record);
      await cluster.deciderOf(tenant).stop();
      await cluster.redis.flushall();

      await cluster.history.log.append({ topic: "tool-events", partition: tenant.partition }, events.toReversed());

      expect(await tenant.b.action(session, publish)).toBe("block");
      expect(await cluster.history.decisions(tenant.id)).toHaveLength(events.length + 1);
    });

    test("a decider whose ack is lost does not decide again", async () => {
      const tenant = await cluster.newTenant();
      const traffic = startTraffic([tenant.a, tenant.b]);
      for (let round = 0; round < 3; round++) {
        cluster.deciderOf(tenant).proxy.onResponse = onFirst(ApiKey.produce, () => "cut");
        await traffic.answered(100);
      }
      await expectEachRecordedOnce(tenant, await traffic.stop());
    });

    test("two deciders that both believe they hold a partition decide each call once", async () => {
      const tenant = await cluster.newTenant();
      const zombie = cluster.deciderOf(tenant);
      const isData = (apiKey) => apiKey <= ApiKey.metadata;
      zombie.proxy.onRequest = (apiKey) => (isData(apiKey) ? undefined : "cut");
      const traffic = startTraffic([tenant.a, tenant.b]);
      const rivals = () => cluster.deciders.flatMap(({ lines }) => lines).filter(({ msg }) => msg === "restoring");
      const before = rivals().length;

      await eventually(() => rivals().length).toBeGreaterThan(before + 5);
      await traffic.answered(200);

      await expectEachRecordedOnce(tenant, await traffic.stop());
    });

    test("a zombie's append, held up until its successor has moved on, counts for nothing", async () => {
      const [tenant, session] = [await cluster.newTenant(), newSession()];
      const zombie = cluster.deciderOf(tenant);
      const { opened: asleep, open: wake } = gate();
      zombie.proxy.onRequest = (apiKey) => (apiKey === ApiKey.fetch ? undefined : asleep);

      expect(await tenant.a.action(session, publish, { tool_call_id: "early" })).toBe("pass");
      await tenant.a.check(session, readContract, { tool_call_id: "read" });
      wake();
      const records = () => cluster.history.read("decisions", tenant.partition);
      const isEarly = ({ value }) => value.outcome.use?.toolCallId === "early";
      await eventually(async () => (await records()).filter(isEarly).length).toBe(2);
      zombie.heal();
      await cluster.redis.flushall();
      await tenant.b.check(session, publish, { tool_call_id: "late" });

      expect(await cluster.history.verdicts(tenant.id)).toStrictEqual([
        ["early", "pass"],
        ["read", "pass"],
        ["late", "block"],
      ]);
    });

    test("a tool_call_id that was allowed buys nothing the second time", async () => {
      const [{ a, b }, session, same] = [await cluster.newTenant(), newSession(), { tool_call_id: "call-1" }];
      const actions = [await a.action(session, publish, same), await b.action(session, readContract, same)];
      expect([...actions, await a.action(session, publish, same)]).toStrictEqual(["pass", "pass", "block"]);
    });
  });
});
