import { describe, expect, test } from "vitest";
import { AGENT, FLOW } from "../../support/client.ts";
import { policy, publish, readContract, textWithSsn } from "../../support/story.ts";
import { AGENT_AUTH, AUDIT, CHECK, KEYS, MIB, OUTPUT, POLICY, REGISTRY, refusal, SIMULATE } from "../support/http.ts";
import { subject } from "../support/identities.ts";

const text = (length) => "x".repeat(length);
const list = (length, item = (index) => `x${index}`) => Array.from({ length }, (_, index) => item(index));
const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));
const roles = (count, tools = []) => Object.fromEntries(list(count).map((role) => [role, tools]));

const call = { agent_key: AGENT, session_id: "s", tool_name: "drive_read" };
const check = (more, headers) => ["POST", CHECK, { ...call, ...more }, headers];
const output = (more) => ["POST", OUTPUT, { ...call, tool_output: "", ...more }];
const simulate = (more) => ["POST", SIMULATE, { tool_name: "x", ...more }];
const token = (more) => ["POST", `${AGENT_AUTH}/agent-token`, { ...subject, ...more }];
const agent = (more) => ["POST", REGISTRY, { agent_id: "new", ...more }];

/** The request, with its body filled to that many bytes in place of the word FILL. */
function filled(bytes, [method, path, body]) {
  const json = JSON.stringify(body);
  return [method, path, json.replace("FILL", " ".repeat(bytes - json.length + "FILL".length))];
}

// The figures are those of docs/api.md, and are not imported, so that a change to one is noticed.

/** What these admit is large, or becomes a key, so the log and the state view have a say too. */
const STORED_LIMITS = [
  ["session_id", 512, (n) => check({ session_id: "😀".repeat(n) }), "422 body.session_id"],
  ["a session in a path", 512, (n) => ["GET", `${FLOW}/sessions/${"😀".repeat(n)}`], "400 path.session_id"],
  ["a body", 4 * MIB, (n) => filled(n, check({ tool_params: { a: "FILL" } })), "413 The body is larger than 4194304"],
  ["an output's arguments", 4 * MIB, (n) => output({ tool_params: { a: text(n - 8) } }), "413 tool_params"],
];

const FRONT_LIMITS = [
  ["agent_key", 256, (n) => check({ agent_key: text(n) }), "422 body.agent_key"],
  ["tool_name", 256, (n) => check({ tool_name: text(n) }), "422 body.tool_name"],
  ["tool_call_id", 256, (n) => output({ tool_call_id: text(n) }), "422 body.tool_call_id"],
  ["user_role", 256, (n) => check({ user_role: text(n) }), "422 body.user_role"],
  ["X-User-Role", 256, (n) => check({}, { "x-user-role": text(n) }), "422 header.x-user-role"],
  ["workflow", 256, (n) => check({ workflow: text(n) }), "422 body.workflow"],
  ["route", 128, (n) => check({ route: text(n) }), "422 body.route"],
  ["input_sources", 32, (n) => check({ input_sources: list(n) }), "422 body.input_sources"],
  ["an input source", 256, (n) => check({ input_sources: [text(n)] }), "422 body.input_sources.0"],
  ["nesting", 128, (n) => check({ tool_params: { deep: nested(n - 2) } }), "422 body: nests deeper"],
  ["an output's nesting", 128, (n) => output({ tool_output: nested(n - 1) }), "422 body: nests deeper"],
  ["resource", 512, (n) => simulate({ resource: text(n) }), "422 body.resource"],
  ["sources", 50, (n) => simulate({ sources: list(n, () => readContract) }), "422 body.sources"],
  ["tags", 20, (n) => simulate({ sources: [{ tool_name: "x", tags: list(n) }] }), "422 body.sources.0.tags"],
  ["agent_id", 128, (n) => agent({ agent_id: text(n) }), "400 agent_id"],
  ["description", 2000, (n) => agent({ description: text(n) }), "422 body.description"],
  ["tools", 200, (n) => agent({ tools: list(n) }), "400 tools: more than 200"],
  ["a tool's glob", 200, (n) => agent({ tools: [text(n)] }), "400 tools[0]"],
  ["roles", 100, (n) => agent({ role_permissions: roles(n) }), "400 role_permissions: more than 100"],
  ["agent_permissions", 65_536, (n) => agent({ agent_permissions: { a: text(n - 8) } }), "400 agent_permissions"],
  ["a key's name", 256, (n) => ["POST", KEYS, { scope: "runtime", name: text(n) }], "422 body.name"],
  ["a grant", 65_536, (n) => check({ approval_grant: text(n) }), "422 body.approval_grant"],
  ["an agent token's seconds", 900, (n) => token({ ttl_seconds: n }), "422 body.ttl_seconds"],
  ["a page", 1000, (n) => ["GET", `${AUDIT}?limit=${n}`], "422 query.limit"],
];

export function describeLimits(newTenant, mode) {
  const limits = mode === "embedded" ? [...STORED_LIMITS, ...FRONT_LIMITS] : STORED_LIMITS;
  describe("a limit", () => {
    test.for(limits)("on %s admits %i, and no more", async ([, most, requestOf, reason]) => {
      const { admin } = await newTenant(policy);
      expect((await refusal(admin.send(...requestOf(most + 1)))).slice(0, reason.length)).toBe(reason);
      expect(await admin.records("s")).toStrictEqual([]);
      expect((await admin.ok(...requestOf(most))).degraded).toBeFalsy();
    });

    test("on an output admits 32 MiB, which is scanned to its end", async () => {
      const { runtime } = await newTenant();
      const request = output({ tool_output: `FILL${textWithSsn}` });
      expect(await refusal(runtime.send(...filled(32 * MIB + 1, request)))).toBe(
        "413 The body is larger than 33554432 bytes",
      );
      expect((await runtime.ok(...filled(32 * MIB, request))).tags).toStrictEqual(["PII", "SSN"]);
    });

    test("on arguments counts them as they are logged, so that short numbers cannot fake an outage", async () => {
      const { runtime } = await newTenant(policy);
      await runtime.check("s", readContract);
      const body = JSON.stringify({ ...call, ...publish }).replace('"notes"', `[${Array(830_000).fill("1e20")}]`);
      expect(await refusal(runtime.send("POST", CHECK, body))).toMatch(/^413 tool_params is larger/);
    });

    test("on a body leaves room in the log for the largest agent and policy", async () => {
      const { admin } = await newTenant();
      const globs = (count) => list(count, (index) => `${index}`.padEnd(200, "x"));
      await admin.ok(...agent({ role_permissions: roles(100, globs(200)) }));
      const rules = list(390, (index) => ({
        id: `r${index}`,
        source: { tags: "SSN" },
        destination: { tools: globs(50) },
      }));
      expect((await admin.ok("PUT", POLICY, { rules })).version).toBe(1);
    });
  });
}
