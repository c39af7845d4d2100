import { ApiKey, eventually } from "@headgate/log/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { AGENT, FLOW, flowResult, newSession } from "../support/client.ts";
import { describeCluster, gate } from "../support/cluster.ts";
import { mailOut, policy, publish, readContract, readCustomer, textWithSsn } from "../support/story.ts";

const CHECK = "/v1/shield/tool/check";
const DAY_MS = 86_400_000;

describeCluster("with default settings", {}, (cluster) => {
  describe("promise 9: no outage lets a forbidden call through", () => {
    let front: Awaited<ReturnType<typeof cluster.add>>;
    beforeAll(async () => {
      front = await cluster.add("front", { HEADGATE_DECISION_TIMEOUT_MS: "1000" });
    });

    async function afterRead(read = readContract) {
      const [tenant, session] = [await cluster.newTenant(), newSession()];
      await tenant.a.check(session, read);
      await eventually(async () => (await front.for(tenant.a).send("GET", `${FLOW}/policy`)).status).toBe(200);
      return { tenant, send: (call = publish) => front.for(tenant.a).check(session, call) };
    }

    test("a forbidden send is blocked on a front that is cut off from the broker", async () => {
      const { send } = await afterRead();
      front.proxy.onRequest = () => "drop";
      expect(await send()).toMatchObject({ allowed: false, action: "block", degraded: true });
      front.proxy.goDown();
    });

    test("a forbidden send is blocked while the decider is frozen", async () => {
      const { tenant, send } = await afterRead();
      const { child } = cluster.deciderOf(tenant).process;
      child.kill("SIGSTOP");
      const answer = await send().finally(() => child.kill("SIGCONT"));
      expect(answer).toMatchObject({ allowed: false, action: "block", degraded: true });
    });

    test("a call that its front has answered gets no late verdict, and opens no request", async () => {
      const { tenant, send } = await afterRead(readCustomer);
      const { opened, open } = gate();
      cluster.deciderOf(tenant).proxy.onResponse = (apiKey) => apiKey === ApiKey.fetch && opened;
      expect(await send(mailOut).finally(open)).toMatchObject({ action: "block", degraded: true });

      const last = async () => (await cluster.history.decisions(tenant.id)).slice(-2).map(({ outcome }) => outcome);
      await eventually(async () => (await last())[1].kind).toBe("DegradedAnswerRecorded");
      expect(await last()).toMatchObject([
        { kind: "CallExpired" },
        { allowed: false, verdict: { action: "pending_confirmation", flow: { request: null } } },
      ]);
    });
  });

  describe("promise 9: no omission or idle time does", () => {
    test.each([{}, { session_id: "" }, { session_id: null }])("a read and a send with %j are blocked", async (id) => {
      const { a } = await cluster.newTenant();
      const answers = [readContract, publish].map((call) => a.ok("POST", CHECK, { agent_key: AGENT, ...id, ...call }));
      for (const answer of await Promise.all(answers)) {
        expect([answer.allowed, flowResult(answer).details.reason]).toStrictEqual([
          false,
          "the call has no session_id and no principal",
        ]);
      }
    });

    test("an output whose labels no session would hold is withheld", async () => {
      const { a } = await cluster.newTenant();
      const allows = async (text: string, more = {}) => (await a.output(null, text, more)).allowed;
      expect([await allows(textWithSsn), await allows("A contract", readContract), await allows("12")]).toStrictEqual([
        false,
        false,
        true,
      ]);
    });

    test("an output that names no agent is withheld where its agent would carry it", async () => {
      const { a } = await cluster.newTenant({ ...policy, principal_scope: "agent" });
      const allows = async (agent_key) => (await a.output(newSession(), textWithSsn, { agent_key })).allowed;
      expect([await allows(undefined), await allows(AGENT)]).toStrictEqual([false, true]);
    });

    test("an idle session keeps its labels for 30 days", async () => {
      const [tenant, session] = [await cluster.newTenant(), newSession()];
      await tenant.a.check(session, readContract);
      const { atMs, changes } = (await cluster.history.decisions(tenant.id)).at(-1);
      const { expiresAtMs } = changes.find(({ entity }) => entity.endsWith(`/Lineage/session/${session}`));
      expect(expiresAtMs - atMs).toBeGreaterThanOrEqual(30 * DAY_MS);
    });
  });

  describe("promise 9: no tenant's arguments keep a decider busy", () => {
    test("a call that a front read under an older policy is read again by that front", async () => {
      const [tenant, session] = [await cluster.newTenant({ ...policy, exposure_rules: [] }), newSession()];
      await tenant.b.check(session, readContract);
      const [, lagging] = cluster.fronts;
      const { opened, open } = gate();
      lagging.proxy.onResponse = (apiKey) => apiKey === ApiKey.fetch && opened;
      await tenant.admin.savePolicy(policy);

      const tool_params = { ...publish.tool_params, readme: "word ".repeat(100_000) };
      const asking = tenant.b.action(session, { ...publish, tool_params });
      const kinds = async () => (await cluster.history.decisions(tenant.id)).map(({ outcome }) => outcome.kind);
      await eventually(async () => (await kinds()).at(-1) !== "ActionAudited").toBe(true);
      open();
      expect(await asking).toBe("block");
      expect((await kinds()).slice(-2)).toStrictEqual(["AssessmentNeeded", "CallJudged"]);
    });
  });
});
