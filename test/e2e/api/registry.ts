import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { CHECK, REGISTRY, refusal, stateOf } from "../support/http.ts";

/** "pass", or why the call was blocked. */
async function verdict(client, agent_key, tool_name, more = {}, headers = {}) {
  const answer = await client.ok("POST", CHECK, { agent_key, tool_name, ...more }, headers);
  return answer.allowed ? answer.action : answer.guardrail_results[0].message;
}

export function describeRegistry(newTenant) {
  describe("an agent", () => {
    test("is registered, changed and removed, each from its next call", async () => {
      const { id, admin, runtime } = await newTenant();
      expect(await verdict(runtime, "bot.1", "drive_read")).toBe("Unknown agent key: bot.1");

      const profile = { description: "Reads", tools: ["drive_*"], agent_permissions: { spend: 5 } };
      const { agent } = await admin.register("bot.1", profile);
      expect(agent).toStrictEqual({
        ...profile,
        agent_id: "bot.1",
        name: "bot.1",
        role_permissions: {},
        status: "active",
        created_at: expect.any(Number),
        updated_at: agent.created_at,
      });
      expect(await runtime.ok("GET", REGISTRY)).toStrictEqual({
        success: true,
        tenant_id: id,
        total: 2,
        agents: { [AGENT]: expect.anything(), "bot.1": agent },
      });
      expect(await verdict(runtime, "bot.1", "drive_read")).toBe("pass");
      expect(await verdict(runtime, "bot.1", "mail_send")).toBe("Agent 'bot.1' is not allowed to use tool 'mail_send'");

      const changed = (await admin.ok("PUT", `${REGISTRY}/bot.1`, { status: "disabled" })).agent;
      expect(changed).toStrictEqual({ ...agent, status: "disabled", updated_at: expect.any(Number) });
      expect(await verdict(runtime, "bot.1", "drive_read")).toBe("Agent 'bot.1' is disabled");

      expect((await admin.ok("DELETE", `${REGISTRY}/bot.1`)).deleted_agent).toStrictEqual(changed);
      expect((await runtime.ok("GET", REGISTRY)).total).toBe(1);
      expect(await verdict(runtime, "bot.1", "drive_read")).toBe("Unknown agent key: bot.1");
    });

    test("with roles needs a role that holds the tool, from the body or else the header", async () => {
      const { admin, runtime } = await newTenant();
      await admin.register("bot", { tools: ["*"], role_permissions: { analyst: ["read"], owner: ["*"] } });
      const asOwner = { "x-user-role": "owner" };
      expect(await verdict(runtime, "bot", "read", { user_role: "analyst" })).toBe("pass");
      expect(await verdict(runtime, "bot", "write", {}, asOwner)).toBe("pass");
      expect(await verdict(runtime, "bot", "write", { user_role: "analyst" }, asOwner)).toBe(
        "Role 'analyst' is not allowed to use tool 'write'",
      );
      expect(await verdict(runtime, "bot", "read")).toContain("send user_role or X-User-Role");
      expect(await verdict(runtime, "bot", "read", { user_role: "constructor" })).toContain("has no role");
    });

    test.for(["__proto__", "constructor"])("and its role may be named %s", async (name) => {
      const { admin, runtime } = await newTenant();
      expect(await verdict(runtime, name, "read")).toBe(`Unknown agent key: ${name}`);
      await admin.register(name, { tools: ["*"], role_permissions: { [name]: ["read"] } });
      expect(Object.keys((await admin.ok("GET", REGISTRY)).agents)).toStrictEqual([AGENT, name]);
      expect(await verdict(runtime, name, "read", { user_role: name })).toBe("pass");
      expect(await verdict(runtime, name, "write", { user_role: name })).toContain("is not allowed");
    });

    test("that is taken, unknown or misspelt is refused, and nothing changes", async () => {
      const { admin } = await newTenant();
      const before = await stateOf(admin);
      const post = (body) => refusal(admin.send("POST", REGISTRY, { agent_id: "new", ...body }));
      expect(await post({ agent_id: AGENT })).toBe(`409 Agent '${AGENT}' already exists`);
      expect(await refusal(admin.send("PUT", `${REGISTRY}/nobody`, {}))).toBe("404 Agent 'nobody' not found");
      expect(await refusal(admin.send("DELETE", `${REGISTRY}/nobody`))).toBe("404 Agent 'nobody' not found");
      for (const agent_id of ["", "a b", "a/b", ".."])
        expect(await post({ agent_id })).toMatch(/^400 agent_id: must be/);
      expect(await post({ tools: ["ok", "not ok"] })).toMatch(/^400 tools\[1\]: must be/);
      expect(await post({ tools: "read" })).toBe("422 body.tools: must be a list");
      expect(await post({ role_permissions: { analyst: "read" } })).toBe(
        "400 role_permissions.analyst: must be a list",
      );
      expect(await post({ role_permissions: { "": [] } })).toMatch(/^400 role_permissions: a role's name/);
      expect(await refusal(admin.send("PUT", `${REGISTRY}/${AGENT}`, { status: "disabled", tools: [7] }))).toMatch(
        /^400 tools\[0\]/,
      );
      expect(await stateOf(admin)).toStrictEqual(before);
    });
  });
}
