import { createLocalJWKSet, jwtVerify } from "jose";
import { describe, expect, test } from "vitest";
import { AGENT, OPERATOR_KEY } from "../../support/client.ts";
import { policy, publish, readContract, textWithSsn } from "../../support/story.ts";
import { lastAudit } from "../support/approvals.ts";
import { AGENT_AUTH, CHECK, JWKS, KEYS, OPERATOR_TOKEN, OUTPUT, REGISTRY, refusal } from "../support/http.ts";
import { capabilitiesFor, subject, tokenHeader } from "../support/identities.ts";

const ISSUE = `${AGENT_AUTH}/agent-token`;
const send = (client, headers, call = publish) => client.send("POST", CHECK, { agent_key: AGENT, ...call }, headers);

export function describeAgentTokens(newTenant) {
  describe("an agent token", () => {
    test("verifies against the JWKS, and gives calls and outputs their agent and session", async () => {
      const { id, admin, runtime } = await newTenant(policy);
      const { key, key_id } = await admin.issueKey("harness");
      const named = { ...subject, build_hash: "b1", model_version: "m1", parent_agent_id: "planner", user_role: null };
      const { agent_token, expires_in } = await admin.as(key).ok("POST", ISSUE, named);
      const keys = createLocalJWKSet(await admin.ok("GET", JWKS));
      const { iat, exp, ...claims } = (await jwtVerify(agent_token, keys, { typ: "agent+jwt" })).payload;
      expect(claims).toStrictEqual({ ...named, iss: "headgate", tenant_id: id, key_id });
      expect([expires_in, exp - iat]).toStrictEqual([600, expect.closeTo(600, -1)]);

      const headers = { "x-agent-token": agent_token };
      await send(runtime, headers, readContract);
      await runtime.ok("POST", OUTPUT, { tool_name: "notes_read", tool_output: textWithSsn }, headers);
      expect(await admin.records("s")).toMatchObject([{ tool: "drive_read_file" }, { tool: "notes_read" }]);
    });

    test("fixes the role, whatever a call says", async () => {
      const { admin, runtime } = await newTenant();
      await admin.ok("PUT", `${REGISTRY}/${AGENT}`, { role_permissions: { reader: ["drive_*"], owner: ["*"] } });
      const headers = { ...(await tokenHeader(admin, { user_role: "reader" })), "x-user-role": "owner" };
      expect((await send(runtime, headers, { ...publish, user_role: "owner" })).json.would_block).toStrictEqual([
        "rbac_guard",
      ]);
      expect((await send(runtime, headers, readContract)).json.action).toBe("pass");
    });

    test("is given only for an active agent, also by the operator", async () => {
      const { id, admin, runtime } = await newTenant();
      await admin.register("retired", { status: "disabled" });
      const ask = (agent_id) => refusal(admin.send("POST", ISSUE, { ...subject, agent_id }));
      expect([await ask("retired"), await ask("stranger")]).toStrictEqual([
        "403 Agent 'retired' is disabled",
        "403 Agent 'stranger' is not registered",
      ]);
      const asOperator = (tenant_id) => admin.as(OPERATOR_KEY).send("POST", OPERATOR_TOKEN, { ...subject, tenant_id });
      const { agent_token } = (await asOperator(id)).json;
      expect((await send(runtime, { "x-agent-token": agent_token })).json.action).toBe("pass");
      expect(await refusal(asOperator("nobody"))).toBe("404 Tenant 'nobody' not found");
    });

    test("that is damaged, of another kind, or another tenant's or agent's is refused with the cause", async () => {
      const [{ admin, runtime }, other] = await Promise.all([newTenant(), newTenant()]);
      await admin.register("other");
      const agent = await capabilitiesFor(admin);
      const { cap_token } = await agent.mint(publish);
      const token = agent.headers["x-agent-token"];
      for (const [headers, detail] of [
        [{ "x-agent-token": "token" }, "malformed agent token"],
        [
          { "x-agent-token": token.split(".").with(2, cap_token.split(".")[2]).join(".") },
          "invalid agent token signature",
        ],
        [{ "x-agent-token": cap_token }, "wrong kind of token (expected: agent token)"],
        [await tokenHeader(other.admin), "The agent token is another tenant's"],
        [
          await tokenHeader(admin, { agent_id: "other", agent_instance_id: "pod-2" }),
          `The agent token is for 'other', not '${AGENT}'`,
        ],
      ]) {
        const { status, json } = await send(runtime, headers);
        expect([status, json]).toStrictEqual([401, { error: "invalid_agent_token", detail }]);
      }
    });

    test("dies with its instance, or with the key that asked for it, and so do its capabilities", async () => {
      const { admin, runtime } = await newTenant();
      const { key, key_id } = await admin.issueKey("harness");
      const first = await capabilitiesFor(admin);
      const second = await capabilitiesFor(admin.as(key), { agent_instance_id: "pod-2" });
      const caps = [await first.mint(publish), await second.mint(publish)];
      async function expectDead({ headers, ask, verify }, cap, why) {
        expect([await refusal(send(runtime, headers)), await refusal(ask(publish))]).toStrictEqual(
          Array(2).fill(`401 ${why}`),
        );
        expect((await verify(cap)).error).toBe(`cap revoked: ${why}`);
      }
      const revoke = (client, agent_instance_id) =>
        client.send("POST", `${AGENT_AUTH}/revoke`, { agent_instance_id, reason: "Lost" });

      const bound = admin.as((await admin.issueKey("runtime", { agent_id: "other" })).key);
      expect(await refusal(revoke(bound, "pod-1"))).toBe(`403 This key is for agent 'other', not '${AGENT}'`);
      expect(await refusal(revoke(admin, "pod-9"))).toBe("404 Agent instance 'pod-9' not found");
      expect((await revoke(runtime, "pod-1")).json).toStrictEqual({ status: "revoked", agent_instance_id: "pod-1" });
      expect(await lastAudit(admin)).toMatchObject({ action: "instance.revoke", target: "pod-1", detail: "Lost" });
      await expectDead(first, caps[0], "Agent instance 'pod-1' has been revoked");
      expect(await refusal(admin.send("POST", ISSUE, subject))).toBe("403 Agent instance 'pod-1' has been revoked");

      expect((await send(runtime, second.headers)).status).toBe(200);
      await admin.ok("DELETE", `${KEYS}/${key_id}`);
      await expectDead(second, caps[1], "The key that issued the agent token has been revoked");
    });
  });
}
