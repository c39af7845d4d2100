import { encodeEvent } from "@headgate/event-store";
import { eventually } from "@headgate/log/testing";
import { describe, expect, test } from "vitest";
import { AGENT, FLOW, flowResult, newSession } from "../support/client.ts";
import { describeCluster } from "../support/cluster.ts";
import { mailIn, mailOut, policy, publish, readContract, readCustomer, textWithSsn } from "../support/story.ts";

const mail = (tool_params) => ({ tool_name: "mail_send", tool_params });

const BREAKABLE = { NODE_OPTIONS: `--import=${new URL("broken-engine-preload.js", import.meta.url)}` };

describeCluster("nothing gets past", BREAKABLE, (cluster) => {
  describe("promise 6: doubt is not safety", () => {
    async function holdingSsn() {
      const [tenant, session] = [await cluster.newTenant(), newSession()];
      await tenant.a.output(session, textWithSsn);
      expect(await tenant.b.action(session, mailIn)).toBe("pass");
      return { ...tenant, session };
    }

    test("the last of 5,000 values, and the end of a megabyte, are read", async () => {
      const { b, session } = await holdingSsn();
      const many = mail({ to: [...Array(4999).fill("finance@acme.example"), "legal@globex.example"] });
      const long = mail({ to: "finance@acme.example", body: `${"word ".repeat(200_000)} legal@globex.example` });
      expect([await b.action(session, many), await b.action(session, long)]).toStrictEqual(["block", "block"]);
    });

    test("an address that will not parse counts as an outside one", async () => {
      const { b, session } = await holdingSsn();
      expect(await b.action(session, mail({ to: "finance@@acme.example" }))).toBe("block");
    });

    test("an output in many chunks is scanned to its end", async () => {
      const [{ a, b }, session] = [await cluster.newTenant(), newSession()];
      const { tags } = await a.output(session, `${"An ordinary line.\n".repeat(120_000)}${textWithSsn}`);
      expect([tags, await b.action(session, mailOut)]).toStrictEqual([["PII", "SSN"], "block"]);
    });

    test("arguments past the limit are refused, not cut short", async () => {
      const { a, id } = await cluster.newTenant();
      const nested = `${'{"a":'.repeat(200)}"legal@globex.example"${"}".repeat(200)}`;
      const body = `{"agent_key":"${AGENT}","session_id":"s","tool_name":"mail_send","tool_params":${nested}}`;
      const { status, text } = await a.send("POST", "/v1/shield/tool/check", body);
      expect([status, text]).toStrictEqual([422, expect.stringContaining("128")]);
      expect(await cluster.history.verdicts(id)).toStrictEqual([]);
    });

    test("an output counts as every tag until its scan lands", async () => {
      const [tenant, session] = [await cluster.newTenant(), newSession()];
      const hasty = (await cluster.add("front", { HEADGATE_DECISION_TIMEOUT_MS: "2000" })).for(tenant.a);
      await cluster.recorder.stop();

      expect(await hasty.output(session, "Nothing of note")).toMatchObject({ tags: ["unscanned"], degraded: false });
      expect(await tenant.b.action(session, mailOut)).toBe("block");

      await cluster.recorder.start();
      await eventually(() => tenant.b.action(session, mailOut)).toBe("pass");
    });

    test("an error inside the engine blocks the call, and the next is judged", async () => {
      const tenant = await cluster.newTenant();
      await tenant.a.check(newSession(), mailIn, { tool_call_id: "whole" });
      const { metadata, body } = (await cluster.history.events(tenant.id)).at(-1).value;
      const use = { ...body.call.use, tool: "breaks_the_engine", toolCallId: "broken" };
      const { to, record } = encodeEvent(cluster.history, {
        metadata: { ...metadata, id: { sender: "test", number: 1 } },
        body: { ...body, call: { ...body.call, use, deadlineMs: null } },
      });

      await cluster.history.log.append(to, [record]);
      await tenant.b.check(newSession(), mailIn, { tool_call_id: "next" });

      expect(await cluster.history.verdicts(tenant.id)).toStrictEqual([
        ["whole", "pass"],
        ["broken", "block"],
        ["next", "pass"],
      ]);
    });
  });

  describe("promise 8: tenants are apart, and an agent's key does an agent's work only", () => {
    async function neighbours() {
      const first = await cluster.newTenant();
      for (;;) {
        const second = await cluster.newTenant();
        if (second.partition === first.partition) return [first, second];
      }
    }

    test("two tenants of one decider, with the same agent and session ids, share nothing", async () => {
      const [acme, globex] = await neighbours();
      await acme.a.check("same", readContract);
      expect([await globex.b.action("same", publish), await globex.admin.records("same")]).toStrictEqual(["pass", []]);

      await globex.admin.ok("DELETE", `${FLOW}/sessions/same`);
      await globex.admin.ok("DELETE", `${FLOW}/policy`);
      await globex.admin.ok("DELETE", `/v1/agents/registry/${AGENT}`);
      expect([await acme.b.action("same", publish), await acme.b.action("other", publish)]).toStrictEqual([
        "block",
        "pass",
      ]);
    });

    test("one tenant's admin can neither see nor revoke another's keys, nor act as the operator", async () => {
      const [acme, globex] = await neighbours();
      const { key_id: id } = await acme.admin.issueKey("runtime");
      const admin = cluster.fronts[1].for(globex.admin);
      expect((await admin.send("GET", "/v1/tenant/me/keys")).text).not.toContain(id);
      expect((await admin.send("DELETE", `/v1/tenant/me/keys/${id}`)).status).toBe(404);
      expect((await admin.send("POST", "/v1/admin/tenants", { tenant_id: "mine" })).status).toBe(403);
    });

    test("a runtime key can neither approve, clear a session, change a policy nor mint an identity", async () => {
      const [tenant, session] = [await cluster.newTenant(), newSession()];
      await tenant.a.check(session, readCustomer);
      const requestId = flowResult(await tenant.a.check(session, mailOut)).details.request_id;
      const identity = { user_sub: "someone", agent_id: AGENT, agent_instance_id: "new", session_id: "clean" };
      const attempts = [
        ["DELETE", `${FLOW}/sessions/${session}`],
        ["PUT", `${FLOW}/policy`, { ...policy, rules: [] }],
        ["DELETE", `${FLOW}/policy`],
        ["POST", `${FLOW}/policy/rollback`, { version: 1 }],
        ["PUT", "/v1/tenant/me", { mode: "monitor" }],
        ["POST", "/v1/agents/registry", { agent_id: "new-me", tools: ["*"] }],
        ["PUT", `/v1/agents/registry/${AGENT}`, { tools: ["*", "more"] }],
        ["POST", "/v1/tenant/me/keys", { scope: "admin" }],
        ["POST", `/v1/tenant/me/agentic/approvals/${requestId}/approve`, { approver: "dana" }],
        ["POST", `${FLOW}/sessions/${session}/dismiss`, { record_id: 1, reason: "none" }],
        ["POST", "/v1/tenant/me/agent-auth/agent-token", identity],
        ["PUT", "/v1/tenant/me/identity-provider", {}],
      ];
      const statuses = [];
      for (const attempt of attempts) statuses.push((await tenant.b.send(...attempt)).status);

      expect(statuses).toStrictEqual(attempts.map(() => 403));
      expect(await tenant.a.action(session, publish)).toBe("block");
      const entries = (await cluster.history.decisions(tenant.id)).flatMap(({ outcome }) => outcome.entry ?? []);
      expect(entries.filter(({ refused }) => refused)).toHaveLength(attempts.length);
    });

    test("a key that is bound to an agent cannot pass for another", async () => {
      const tenant = await cluster.newTenant({ ...policy, principal_scope: "agent" });
      await tenant.admin.register("clean-agent");
      const bound = tenant.b.as((await tenant.admin.issueKey("runtime", { agent_id: AGENT })).key);
      await bound.check(newSession(), readContract);
      expect(await bound.action(newSession(), publish, { agent_key: "clean-agent" })).toBe("block");
    });
  });
});
