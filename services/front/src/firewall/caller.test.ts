import { sessionOfKey, sessionOfMandate } from "@headgate/engine/state";
import { expect, test } from "vitest";
import { resolveCaller, toolUseOf } from "./caller.ts";

const sender = { tenant: "acme", keyId: "key_1", traceparent: null };
const token = { tenant_id: "acme", agent_id: "aide", session_id: "of-token", user_sub: "ann", user_role: null };
const boundKey = { id: "key_1", agent: "bound" };
const named = { "x-agent-key": "named" };

function resolve(request, claims = {}) {
  const base = { sender, headers: {}, apiKey: { id: "key_1", agent: null }, agentToken: null, runProof: null };
  return resolveCaller({}, { ...base, ...request }, claims);
}

test.for([
  ["the claim", { apiKey: boundKey, headers: named }, { agent: "claimed" }, "claimed"],
  ["the token", { agentToken: token, apiKey: boundKey, headers: named }, {}, "aide"],
  ["the key", { apiKey: boundKey, headers: named }, {}, "bound"],
  ["the header", { headers: named }, {}, "named"],
  ["the default", {}, {}, "default"],
])("the agent comes from %s before any later source", async ([, request, claims, agent]) => {
  const caller = await resolve(request, { ...claims, defaultAgent: "default", deciderChecksAgent: true });
  expect([caller.agent, caller.agentHeader]).toStrictEqual([agent, request.headers?.["x-agent-key"] ?? null]);
});

test("the session is the claim, else the token's, else the key's own where there is one", async () => {
  const sessionsOf = async (request, claims) => {
    const { session, keySession } = await resolve(request, { agent: "aide", ...claims });
    return [session, keySession];
  };
  const own = sessionOfKey("key_1");
  expect(await sessionsOf({ agentToken: token }, { session: "claimed" })).toStrictEqual(["claimed", null]);
  expect(await sessionsOf({ agentToken: token }, { session: "" })).toStrictEqual(["of-token", null]);
  expect(await sessionsOf({ agentToken: token }, { usesKeySession: true })).toStrictEqual(["of-token", own]);
  expect(await sessionsOf({}, { usesKeySession: true })).toStrictEqual([own, null]);
  expect(await sessionsOf({}, {})).toStrictEqual([null, null]);
});

test("the role is the token's, else the claim, else the header", async () => {
  const roleOf = async (agentToken, role) =>
    (await resolve({ agentToken, headers: { "x-user-role": "header" } }, { agent: "aide", role })).role;
  expect(await roleOf({ ...token, user_role: "token" }, "claimed")).toBe("token");
  expect(await roleOf(token, "claimed")).toBe("claimed");
  expect(await roleOf(token, null)).toBe("header");
});

test.for([
  [{}, {}, 400, "No agent is named: send X-Agent-Key, or use a key that is bound to one"],
  [{ apiKey: boundKey }, { agent: "claimed" }, 403, "This key is for agent 'bound', not 'claimed'"],
  [{ apiKey: boundKey, headers: named }, {}, 403, "This key is for agent 'bound', not 'named'"],
  [{ apiKey: boundKey, agentToken: token }, {}, 403, "This key is for agent 'bound', not 'aide'"],
  [{ agentToken: token, headers: named }, {}, 401, "The agent token is for 'aide', not 'named'"],
  [{ agentToken: token }, { agent: "x", deciderChecksAgent: true }, 401, "The agent token is for 'aide', not 'x'"],
  [{ agentToken: { ...token, tenant_id: "rival" } }, {}, 401, "The agent token is another tenant's"],
  [{ headers: { "x-agent-token": "junk" } }, { agent: "aide" }, 401, "malformed agent token"],
])("a caller that is unknown or contradicts its credential is refused: %#", async ([request, claims, ...refusal]) => {
  const { statusCode, detail } = await resolve(request, claims).catch((error) => error);
  expect([statusCode, detail]).toStrictEqual(refusal);
});

test("a run's mandate settles everything, whatever the request claims", async () => {
  const runProof = { runId: "r", digest: "d" };
  const cachedRun = { proof: runProof, mandate: { terms: { id: "m", agent: "aide", owner: "ann", role: "clerk" } } };
  const headers = { ...named, "x-user-role": "owner" };
  const caller = await resolve({ runProof, apiKey: null, headers }, { agent: "x", session: "s", cachedRun });
  const tool = { tool: "t", route: "", toolCallId: "", path: "mcp_tools_call" };
  const who = { agent: "aide", session: sessionOfMandate("m"), keySession: null, user: "ann", instance: null };
  expect(toolUseOf(caller, tool, null)).toStrictEqual({ ...who, ...tool, argumentsDigest: null });
  expect([caller.role, caller.agentHeader]).toStrictEqual(["clerk", null]);
});
