import fc from "fast-check";
import { expect, test } from "vitest";
import { AGENT, FLOW, OPERATOR_KEY } from "../../support/client.ts";
import { mailOut, policy, publish, readContract } from "../../support/story.ts";
import { deny, hold } from "../support/approvals.ts";
import { issueMandate, startRun } from "../support/gateway.ts";
import {
  AGENT_AUTH,
  APPROVALS,
  AUDIT,
  AUTH_CAP,
  CAP,
  CHECK,
  HOOKS,
  KEYS,
  MANDATES,
  OPENID,
  OPERATOR_TOKEN,
  OUTPUT,
  POLICY,
  PROVIDER,
  REGISTRY,
  REPLAYS,
  RUNS,
  SHADOW,
  SIGN_IN_PROVIDER,
  SIMULATE,
  SINKS,
  TENANTS,
  TRAIL,
  UPSTREAMS,
} from "../support/http.ts";
import { capabilitiesFor, newProvider, subject } from "../support/identities.ts";
import { operationsOf } from "../support/operations.ts";

const SEED = 20_250_101;

const use = { ...mailOut, agent_key: AGENT, session_id: "s", route: "r", tool_call_id: "c" };
const profile = {
  name: "n",
  description: "d",
  tools: ["a*"],
  role_permissions: { r: ["a"] },
  agent_permissions: { a: 1 },
  status: "active",
};
const fullPolicy = {
  ...policy,
  tag_patterns: { PHI: ["MRN"] },
  tag_classifications: { PHI: "restricted" },
  session_ttl_seconds: 60,
};
const newKey = { scope: "runtime", name: "n", agent_id: "a" };
const vote = { approver: "a", reason: "r" };
const token = {
  ...subject,
  user_role: "r",
  build_hash: "b",
  model_version: "m",
  parent_agent_id: "p",
  ttl_seconds: 60,
};
const mint = {
  tool: "t",
  resource: "r",
  tool_params: { a: 1 },
  session_id: "m",
  approval_grant: "a.b.c",
  data_scope: "d",
  scope_constraints: ["s"],
  clearance_max: "public",
  ttl_seconds: 60,
};
const permission = { route: "r", tool: "t*", action: "a", resourceKind: "k" };
const newRun = { requestedPermissions: ["t", permission], agentId: AGENT, runtimeInstanceId: "i", ttlSeconds: 60 };
const sinkFilter = {
  kinds: ["call"],
  actions: ["block"],
  agents: ["a"],
  tools: ["t*"],
  rules: ["r"],
  min_severity: "low",
};
const { names, jwks } = await newProvider();

const hooked = { session_id: "s", cwd: "/a", tool_name: "Bash", tool_input: { command: "ls" }, tool_use_id: "c" };

/** A good body for each route that takes one. A random body would seldom get past the first field. */
const BODIES = {
  [`POST ${CHECK}`]: {
    ...use,
    user_role: "r",
    workflow: "w",
    input_sources: ["i"],
    approval_grant: "a.b.c",
    approval_request_id: "a",
  },
  [`POST ${OUTPUT}`]: { ...use, tool_output: { rows: ["a"] } },
  "POST /v1/shield/session/prompt": { agent_key: AGENT, session_id: "s", prompt: "p" },
  [`POST ${FLOW}/stores/{store}/clear`]: { name: "a/b" },
  [`POST ${HOOKS}/prompt`]: { session_id: "s", hook_event_name: "UserPromptSubmit", prompt: "p", source: "user" },
  [`POST ${HOOKS}/call`]: { ...hooked, hook_event_name: "PreToolUse" },
  [`POST ${HOOKS}/output`]: { ...hooked, hook_event_name: "PostToolUse", tool_response: { stdout: "a" } },
  [`PUT ${POLICY}`]: fullPolicy,
  [`POST ${FLOW}/validate`]: fullPolicy,
  [`POST ${POLICY}/rollback`]: { version: 1 },
  [`POST ${SIMULATE}`]: {
    ...mailOut,
    route: "r",
    resource: "r",
    sources: [{ tool_name: "crm_get", route: "r", tags: ["SSN"] }],
  },
  [`POST ${REPLAYS}`]: { policy, enforce: true, since: 1, until: "2100-01-01T00:00:00Z", agent: AGENT, session: "s" },
  [`PUT ${SHADOW}`]: { policy, enforce: true },
  [`POST ${SHADOW}/promote`]: { id: 1 },
  [`PUT ${SINKS}/{id}`]: { settings: { type: "file", file: "trail" }, filter: sinkFilter, enabled: true, since: 1 },
  [`PATCH ${SINKS}/{id}`]: { filter: sinkFilter, enabled: true },
  [`POST ${SINKS}/{id}/dead-letters/resend`]: { event_ids: ["e"] },
  [`POST ${SINKS}/{id}/dead-letters/discard`]: { event_ids: ["e"] },
  [`POST ${TRAIL}/verify`]: {
    checkpoint: {
      format: "headgate-checkpoint/1",
      tenant_id: "t",
      sequence: 1,
      offset: 1,
      hash: "a".repeat(64),
      signed_at_ms: 1,
      after_sequence: 0,
      catch_up: false,
      signature: "b".repeat(128),
      public_key: "c".repeat(64),
    },
  },
  [`POST ${REGISTRY}`]: { ...profile, agent_id: "a" },
  [`PUT ${REGISTRY}/{agent_id}`]: profile,
  [`POST ${KEYS}`]: newKey,
  "PUT /v1/tenant/me": { mode: "enforce" },
  [`POST ${TENANTS}`]: { tenant_id: "fuzzed", name: "n" },
  [`POST ${TENANTS}/{tenant_id}/keys`]: newKey,
  [`POST ${FLOW}/sessions/{session_id}/dismiss`]: { record_id: 1, reason: "r", tags: ["SSN"], repeats: 1 },
  [`POST ${APPROVALS}/{request_id}/approve`]: vote,
  [`POST ${APPROVALS}/{request_id}/deny`]: vote,
  [`POST ${AGENT_AUTH}/agent-token`]: token,
  [`POST ${OPERATOR_TOKEN}`]: { ...token, tenant_id: "fuzzed" },
  [`POST ${AGENT_AUTH}/revoke`]: { agent_instance_id: subject.agent_instance_id, reason: "r" },
  [`POST ${CAP}/mint`]: mint,
  [`POST ${AUTH_CAP}/mint`]: mint,
  [`POST ${CAP}/revoke`]: { cap_id: "c", reason: "r" },
  [`PUT ${PROVIDER}`]: { ...names, jwks },
  [`POST ${OPENID}/start`]: { tenant_id: "fuzzed" },
  [`POST ${OPENID}/finish`]: { query: "?code=a&state=b" },
  [`POST ${MANDATES}`]: {
    agentId: AGENT,
    purposeId: "p",
    permissions: ["t", permission],
    budgets: [{ ...permission, maxCalls: 1 }],
    ownerPrincipal: "o",
    userRole: "r",
    policyVersion: 1,
    ttlSeconds: 60,
  },
  [`POST ${MANDATES}/{id}/revoke`]: { actorPrincipal: "a", reason: "r" },
  [`POST ${MANDATES}/{id}/runs`]: newRun,
  [`POST ${RUNS}/{id}/delegate`]: newRun,
  [`POST ${RUNS}/{id}/retry`]: newRun,
  [`POST ${RUNS}/{id}/finish`]: { status: "FAILED" },
  [`POST ${RUNS}/{id}/revoke`]: { reason: "r" },
};

/** These refuse an agent that is not registered, or a revoked instance, with 403. */
const JUDGING = /\/(mint|agent-token|mandates|runs)\b/;

const ODD_TEXT = [
  "",
  " ",
  "__proto__",
  "constructor",
  "toString",
  "toJSON",
  "a\0b",
  "\ud800",
  "a\udfff",
  "\ufeff",
  "a/b",
  "%",
  "*",
  "[",
  "😀",
  "x".repeat(600),
];
const oddString = fc
  .oneof(fc.constantFrom(...ODD_TEXT), fc.string({ unit: "binary", maxLength: 8 }))
  .map((text) => JSON.stringify(text));
/** As text, since JSON.stringify cannot write some of these. */
const oddValue = fc.oneof(
  oddString,
  oddString.map((key) => `{${key}: [${key}]}`),
  fc.constantFrom(
    "null",
    "true",
    "0",
    "-1",
    "-0",
    "1.5",
    "1e999",
    "-1e-999",
    "9".repeat(30),
    "9".repeat(400),
    "[]",
    "{}",
    "[null]",
  ),
  fc.constantFrom(
    '{"a":1,"a":2}',
    '{"toString":1,"valueOf":1}',
    '{"length":1e9}',
    "[".repeat(120) + "]".repeat(120),
    '{"a":'.repeat(5000),
  ),
  fc.json({ maxDepth: 2 }),
);
const oddSegment = fc.constantFrom(
  "1",
  "a",
  "fuzzed",
  "-1",
  "1e99",
  "%",
  "%zz",
  "%00",
  "%2F",
  "a%2Fb",
  "%25",
  "%ff",
  "%ED%A0%80",
  "__proto__",
  "x".repeat(600),
);
const oddQuery = fc.constantFrom(
  "",
  "?limit=0",
  "?limit=x",
  "?timeout=NaN",
  "?wait=-1&after=1e99",
  "?session_id=%00&rule_id=%22",
  "?limit=1&limit=2",
  "?before=1e999",
  "?__proto__=1",
  "?%",
);
const oddHeaders = fc.dictionary(
  fc.constantFrom("content-type", "x-agent-key", "x-user-role", "traceparent", "accept"),
  fc.constantFrom("", ";", "text/plain", "application/xml", "multipart/form-data", "é", "x".repeat(600)),
  { maxKeys: 1 },
);

/** Each key and each value that is not a container, and each innermost container. */
const PLACES = [/"[^"]*"|\d+|true|false/g, /\[[^[\]{}]*\]|\{[^[\]{}]*\}/g];

function spoiled(body) {
  const json = JSON.stringify(body);
  const places = PLACES.flatMap((pattern) => [...json.matchAll(pattern)]);
  const replaced = fc.constantFrom(...places).chain(({ 0: old, index }) => {
    const after = json.slice(index + old.length);
    return (after.startsWith(":") ? oddString : oddValue).map((odd) => json.slice(0, index) + odd + after);
  });
  const damaged = fc
    .tuple(fc.nat(json.length - 1), fc.nat(255))
    .map(([at, byte]) => Buffer.from(json).fill(byte, at, at + 1));
  const cut = fc.nat(json.length).map((length) => json.slice(0, length));
  return fc.oneof({ arbitrary: replaced, weight: 8 }, damaged, cut, oddValue, fc.constant(`\ufeff${json}`));
}

function requestsTo({ name, method, path, requestBody }, bodies, ids) {
  const id = Object.entries(ids).find(([start]) => path.startsWith(start))?.[1];
  const segments = id ? fc.oneof(oddSegment, fc.constant(id)) : oddSegment;
  const arbitrary = fc.record({
    method: fc.constant(method),
    path: fc.tuple(segments, oddQuery).map(([segment, query]) => path.replace(/\{\w+\}/, segment) + query),
    body: requestBody ? spoiled(bodies[name]) : fc.constant(undefined),
    headers: oddHeaders,
  });
  return { arbitrary, weight: requestBody ? 6 : 1 };
}

export function describeFuzz(newTenant, hostOf, providerOf, count) {
  test(`spoilt requests to every route get a reason and no 5xx, and a refused one changes nothing (seed ${SEED})`, async () => {
    const { admin, runtime } = await newTenant(policy);
    const operations = operationsOf(await admin.ok("GET", "/openapi.json"));
    const agent = await capabilitiesFor(admin, { agent_instance_id: "never-revoked" });
    const { cap_token } = await agent.mint(publish);
    const verify = { cap_token, expected_tool: publish.tool_name, expected_resource: "r", tool_params: { a: 1 } };
    const bodies = {
      ...BODIES,
      [`POST ${CAP}/verify`]: verify,
      [`POST ${AUTH_CAP}/verify`]: verify,
      [`PUT ${SIGN_IN_PROVIDER}`]: { ...providerOf().settings, scopes: ["email"], name_claim: "n", groups_claim: "g" },
      [`PUT ${UPSTREAMS}/{route}`]: {
        transport: "http",
        url: hostOf().serve().url,
        headers: { a: "b" },
        timeout_seconds: 1,
      },
    };
    // Denied, so that no wait lasts.
    const requestId = await hold(runtime, "held");
    await deny(admin, requestId);
    const started = async () => startRun(admin, `${MANDATES}/${(await issueMandate(admin)).mandateId}/runs`);
    const [open, ended, doomed] = [await started(), await started(), await started()];
    await admin.ok("POST", `${ended.at}/finish`, { status: "FAILED" });
    const ids = {
      [APPROVALS]: requestId,
      [`${MANDATES}/{id}/revoke`]: doomed.mandateId,
      [MANDATES]: open.mandateId,
      [`${RUNS}/{id}/delegate`]: open.runId,
      [`${RUNS}/{id}/retry`]: ended.runId,
      [RUNS]: doomed.runId,
    };
    const kinds = operations.map((operation) => requestsTo(operation, bodies, ids));
    const requests = fc.sample(fc.oneof(...kinds), { seed: SEED, numRuns: count });
    const lastAction = async () => (await admin.ok("GET", `${AUDIT}?limit=1`)).entries;
    const send = async ({ method, path, body, headers }) => {
      const client = [TENANTS, OPERATOR_TOKEN].some((start) => path.startsWith(start)) ? admin.as(OPERATOR_KEY) : admin;
      const answer = await client.send(method, path, body, {
        ...(path.startsWith(HOOKS) && { "x-agent-key": AGENT }),
        ...headers,
        ...(path.includes("/mint") && agent.headers),
      });
      // A hook answers 200 whatever happens, and gives the status of a failure in a header.
      const { json } = answer;
      const status = Number(answer.headers.get("x-headgate-status") ?? answer.status);
      const about = `${method} ${path} ${String(body).slice(0, 1000)}`;
      expect(
        [
          path.includes("/retry") ? 202 : 200,
          400,
          404,
          409,
          422,
          ...(JUDGING.test(path) ? [403] : []),
          ...(path.startsWith(REPLAYS) || path.includes("/audit/verify") ? [429] : []),
        ],
        about,
      ).toContain(status);
      expect(
        status < 300 ? !json?.degraded : Object.keys(path.startsWith(HOOKS) ? json : json.detail).length > 0,
        about,
      ).toBe(true);
      return status;
    };
    const inBatches = async (all) => {
      const statuses = [];
      for (let at = 0; at < all.length; at += 25)
        statuses.push(...(await Promise.all(all.slice(at, at + 25).map(send))));
      return statuses;
    };

    const statuses = await inBatches(requests);
    const malformed = requests.filter((_, index) => [400, 422].includes(statuses[index]));
    expect(malformed.length).toBeGreaterThan(count / 5);
    expect(statuses.filter((status) => status === 200).length).toBeGreaterThan(count / 5);
    const before = await lastAction();
    await inBatches(malformed);
    expect(await lastAction()).toStrictEqual(before);

    await admin.savePolicy(policy);
    await runtime.check("after", readContract);
    expect(await runtime.action("after", publish)).toBe("block");
  });
}
