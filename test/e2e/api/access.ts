import { describe, expect, test } from "vitest";
import { FLOW, OPERATOR_KEY } from "../../support/client.ts";
import { policy, publish, readContract } from "../../support/story.ts";
import { issueMandate, startRun } from "../support/gateway.ts";
import {
  AGENT_AUTH,
  APPROVALS,
  AUDIT,
  AUTH_CAP,
  CAP,
  CHECK,
  HISTORY,
  HOOKS,
  JWKS,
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
  refusal,
  SHADOW,
  SIGN_IN,
  SIGN_IN_PROVIDER,
  SIGN_INS,
  SIMULATE,
  SINKS,
  TENANTS,
  TRAIL,
  UPSTREAMS,
} from "../support/http.ts";
import { tokenHeader } from "../support/identities.ts";

const ADMIN = ["admin"];
const AGENTS = ["admin", "harness", "runtime"];
const ANY_SCOPE = ["admin", "approver", "harness", "runtime"];
const VOTERS = ["admin", "approver"];
const HARNESS = ["admin", "harness"];
const OVERSEERS = ["admin", "approver", "harness"];
const TOKEN = ["agent token"];
const OPERATOR = ["operator"];
const EVERYONE = [...ANY_SCOPE, "operator", "agent token", "run", "no key", "wrong key"];

/** Written out, so that a new route fails the test until someone has said who may call it. */
const CALLERS = {
  [`POST ${CHECK}`]: AGENTS,
  [`POST ${OUTPUT}`]: AGENTS,
  "POST /v1/shield/session/prompt": HARNESS,
  [`POST ${FLOW}/stores/{store}/clear`]: ADMIN,
  [`POST ${HOOKS}/prompt`]: HARNESS,
  [`POST ${HOOKS}/call`]: AGENTS,
  [`POST ${HOOKS}/output`]: AGENTS,
  [`GET ${POLICY}`]: ANY_SCOPE,
  [`PUT ${POLICY}`]: ADMIN,
  [`DELETE ${POLICY}`]: ADMIN,
  [`GET ${POLICY}/versions`]: ANY_SCOPE,
  [`GET ${POLICY}/versions/{version}`]: ANY_SCOPE,
  [`POST ${POLICY}/rollback`]: ADMIN,
  [`POST ${FLOW}/validate`]: ANY_SCOPE,
  [`GET ${FLOW}/template`]: ANY_SCOPE,
  [`POST ${FLOW}/selftest`]: ADMIN,
  [`POST ${SIMULATE}`]: ANY_SCOPE,
  [`POST ${REPLAYS}`]: ADMIN,
  [`GET ${REPLAYS}`]: ADMIN,
  [`GET ${REPLAYS}/{id}`]: ADMIN,
  [`POST ${REPLAYS}/{id}/cancel`]: ADMIN,
  [`PUT ${SHADOW}`]: ADMIN,
  [`GET ${SHADOW}`]: ADMIN,
  [`DELETE ${SHADOW}`]: ADMIN,
  [`POST ${SHADOW}/promote`]: ADMIN,
  [`GET ${HISTORY}`]: ADMIN,
  [`GET ${FLOW}/sessions/{session_id}`]: ANY_SCOPE,
  [`DELETE ${FLOW}/sessions/{session_id}`]: ADMIN,
  [`POST ${FLOW}/sessions/{session_id}/dismiss`]: ADMIN,
  [`GET ${APPROVALS}`]: ANY_SCOPE,
  [`GET ${APPROVALS}/changes`]: VOTERS,
  [`GET ${APPROVALS}/{request_id}`]: ANY_SCOPE,
  [`GET ${APPROVALS}/{request_id}/wait`]: ANY_SCOPE,
  [`POST ${APPROVALS}/{request_id}/approve`]: VOTERS,
  [`POST ${APPROVALS}/{request_id}/deny`]: VOTERS,
  [`POST ${AGENT_AUTH}/agent-token`]: HARNESS,
  [`POST ${OPERATOR_TOKEN}`]: OPERATOR,
  [`POST ${AGENT_AUTH}/revoke`]: AGENTS,
  [`POST ${CAP}/mint`]: TOKEN,
  [`POST ${AUTH_CAP}/mint`]: TOKEN,
  [`POST ${CAP}/verify`]: EVERYONE,
  [`POST ${AUTH_CAP}/verify`]: EVERYONE,
  [`POST ${CAP}/revoke`]: AGENTS,
  [`GET ${PROVIDER}`]: ADMIN,
  [`PUT ${PROVIDER}`]: ADMIN,
  [`DELETE ${PROVIDER}`]: ADMIN,
  [`GET ${UPSTREAMS}`]: ADMIN,
  [`GET ${UPSTREAMS}/{route}`]: ADMIN,
  [`PUT ${UPSTREAMS}/{route}`]: ADMIN,
  [`DELETE ${UPSTREAMS}/{route}`]: ADMIN,
  [`POST ${MANDATES}`]: HARNESS,
  [`GET ${MANDATES}`]: OVERSEERS,
  [`GET ${MANDATES}/{id}`]: OVERSEERS,
  "GET /api/agents/{id}/mandate": OVERSEERS,
  [`POST ${MANDATES}/{id}/revoke`]: HARNESS,
  [`POST ${MANDATES}/{id}/runs`]: HARNESS,
  [`GET ${MANDATES}/{id}/runs`]: OVERSEERS,
  [`GET ${MANDATES}/{id}/receipts`]: OVERSEERS,
  [`GET ${MANDATES}/{id}/receipts/{receiptId}`]: OVERSEERS,
  [`GET ${RUNS}/{id}`]: [...OVERSEERS, "run"],
  [`GET ${RUNS}/{id}/evidence`]: OVERSEERS,
  [`POST ${RUNS}/{id}/retry`]: HARNESS,
  [`POST ${RUNS}/{id}/delegate`]: [...HARNESS, "run"],
  [`POST ${RUNS}/{id}/finish`]: [...HARNESS, "run"],
  [`POST ${RUNS}/{id}/revoke`]: [...HARNESS, "run"],
  [`GET ${JWKS}`]: EVERYONE,
  [`GET ${REGISTRY}`]: ANY_SCOPE,
  [`POST ${REGISTRY}`]: ADMIN,
  [`PUT ${REGISTRY}/{agent_id}`]: ADMIN,
  [`DELETE ${REGISTRY}/{agent_id}`]: ADMIN,
  [`GET ${KEYS}`]: ADMIN,
  [`POST ${KEYS}`]: ADMIN,
  [`DELETE ${KEYS}/{key_id}`]: ADMIN,
  [`POST ${SIGN_IN}`]: VOTERS,
  [`GET ${SIGN_IN}`]: EVERYONE,
  [`DELETE ${SIGN_IN}`]: VOTERS,
  [`GET ${SIGN_INS}`]: ADMIN,
  [`DELETE ${SIGN_INS}/{key_id}`]: ADMIN,
  [`GET ${OPENID}`]: EVERYONE,
  [`POST ${OPENID}/start`]: EVERYONE,
  [`POST ${OPENID}/finish`]: EVERYONE,
  [`GET ${SIGN_IN_PROVIDER}`]: ADMIN,
  [`PUT ${SIGN_IN_PROVIDER}`]: ADMIN,
  [`DELETE ${SIGN_IN_PROVIDER}`]: ADMIN,
  "GET /v1/tenant/me": ANY_SCOPE,
  "PUT /v1/tenant/me": ADMIN,
  "GET /v1/tenant/me/status": ADMIN,
  [`GET ${AUDIT}`]: ADMIN,
  [`GET ${TRAIL}`]: ADMIN,
  [`GET ${TRAIL}/follow`]: ADMIN,
  [`GET ${TRAIL}/summary`]: ADMIN,
  [`GET ${TRAIL}/export`]: ADMIN,
  [`GET ${TRAIL}/checkpoint`]: ADMIN,
  [`POST ${TRAIL}/verify`]: ADMIN,
  [`GET ${SINKS}`]: ADMIN,
  [`GET ${SINKS}/{id}`]: ADMIN,
  [`PUT ${SINKS}/{id}`]: ADMIN,
  [`PATCH ${SINKS}/{id}`]: ADMIN,
  [`DELETE ${SINKS}/{id}`]: ADMIN,
  [`POST ${SINKS}/{id}/test`]: ADMIN,
  [`GET ${SINKS}/{id}/dead-letters`]: ADMIN,
  [`POST ${SINKS}/{id}/dead-letters/resend`]: ADMIN,
  [`POST ${SINKS}/{id}/dead-letters/discard`]: ADMIN,
  [`GET ${TENANTS}`]: OPERATOR,
  [`POST ${TENANTS}`]: OPERATOR,
  [`POST ${TENANTS}/{tenant_id}/keys`]: OPERATOR,
  "GET /healthz": EVERYONE,
  "GET /readyz": EVERYONE,
  "GET /metrics": EVERYONE,
  "GET /openapi.json": EVERYONE,
};

export function describeAccess(newTenant, operations) {
  describe("a key", () => {
    test("opens the routes of its scope, and no others", async () => {
      const { admin } = await newTenant();
      const keys = { operator: OPERATOR_KEY, "no key": undefined, "wrong key": "wrong" };
      for (const scope of ANY_SCOPE) keys[scope] = (await admin.issueKey(scope, { name: scope })).key;
      keys.run = (await startRun(admin, `${MANDATES}/${(await issueMandate(admin)).mandateId}/runs`)).own.key;
      const headers = { "agent token": await tokenHeader(admin) };
      const admitted = {};
      for (const { name, method, path } of operations()) {
        const answers = await Promise.all(
          EVERYONE.map((caller) =>
            admin.as(keys[caller]).send(method, path.replace(/\{\w+\}/, "1"), undefined, headers[caller]),
          ),
        );
        const statuses = answers.map(({ status, headers }) => Number(headers.get("x-headgate-status") ?? status));
        admitted[name] = EVERYONE.filter((_, index) => ![401, 403].includes(statuses[index]));
      }
      expect(admitted).toStrictEqual(CALLERS);
    });

    test("may come in any of three headers, and a refusal says what was wrong with it", async () => {
      const { id, runtime } = await newTenant();
      const me = (headers) => runtime.as(undefined).send("GET", "/v1/tenant/me", undefined, headers);
      for (const headers of [{ "x-tenant-key": runtime.key }, { authorization: `bearer ${runtime.key}` }]) {
        expect((await me(headers)).json.tenant_id).toBe(id);
      }
      expect(await refusal(me({}))).toBe("401 An API key is required: send it in X-API-Key");
      expect(await refusal(me({ "x-api-key": "wrong" }))).toBe("401 This API key is not known");
      expect(await refusal(me({ "x-api-key": OPERATOR_KEY }))).toMatch(/^403 The operator's key only manages tenants/);
      expect(await refusal(runtime.send("GET", KEYS))).toBe(
        "403 This needs an admin key, and this key's scope is runtime",
      );
    });

    test("is shown once, listed without its secret, and refused as soon as it is revoked", async () => {
      const { admin } = await newTenant();
      const { key, ...shown } = await admin.issueKey("harness", { name: " CI " });
      expect(shown).toMatchObject({ name: "CI", scope: "harness", agent_id: null, revoked_at: null });
      expect((await admin.ok("GET", KEYS)).keys.at(-1)).toStrictEqual(shown);
      expect(await admin.as(key).action("s", publish)).toBe("pass");

      const revoke = () => admin.ok("DELETE", `${KEYS}/${shown.key_id}`);
      expect([await revoke(), await revoke()]).toStrictEqual(Array(2).fill({ key_id: shown.key_id, revoked: true }));
      for (const [method, path] of [
        ["POST", CHECK],
        ["POST", OUTPUT],
        ["GET", POLICY],
        ["GET", `${FLOW}/sessions/s`],
      ]) {
        expect(await refusal(admin.as(key).send(method, path))).toBe("401 This API key has been revoked");
      }
      expect((await admin.ok("GET", KEYS)).keys.at(-1).revoked_at).toBeGreaterThanOrEqual(shown.created_at);
    });

    test("cannot be revoked if it is the last admin's, or another tenant's", async () => {
      const [{ admin }, other] = await Promise.all([newTenant(), newTenant()]);
      const [{ key_id }] = (await admin.ok("GET", KEYS)).keys;
      expect(await refusal(admin.send("DELETE", `${KEYS}/${key_id}`))).toMatch(
        /^409 This is the tenant's last admin key/,
      );
      await admin.issueKey("admin");
      expect(await refusal(other.admin.send("DELETE", `${KEYS}/${key_id}`))).toBe(`404 Key '${key_id}' not found`);
      await admin.ok("DELETE", `${KEYS}/${key_id}`);
    });

    test("that is bound to an agent speaks for no other", async () => {
      const { admin } = await newTenant();
      await admin.register("bound");
      const bound = admin.as((await admin.issueKey("runtime", { agent_id: "bound" })).key);
      expect(await bound.action("s", publish, { agent_key: "bound" })).toBe("pass");
      expect((await bound.check("s", publish)).would_block).toStrictEqual(["agent_identity"]);
      expect(await refusal(admin.send("POST", KEYS, { scope: "admin", agent_id: "bound" }))).toBe(
        "422 body.agent_id: only a runtime key can be bound to an agent",
      );
    });
  });

  describe("the operator", () => {
    test("creates and lists tenants, and gives one a new key", async () => {
      const { id, admin } = await newTenant();
      const operator = admin.as(OPERATOR_KEY);
      const { admin_key, ...tenant } = await operator.ok("POST", TENANTS, { tenant_id: `${id}.2`, name: "Acme" });
      expect(tenant).toMatchObject({ tenant_id: `${id}.2`, name: "Acme", mode: "enforce" });
      expect(await admin.as(admin_key.key).ok("GET", "/v1/tenant/me")).toStrictEqual(tenant);
      const listed = await admin.as(undefined).ok("GET", TENANTS, undefined, { "x-admin-key": OPERATOR_KEY });
      expect(listed.tenants).toContainEqual(tenant);

      const spare = await operator.ok("POST", `${TENANTS}/${id}/keys`, { scope: "admin" });
      expect((await admin.as(spare.key).ok("GET", KEYS)).tenant_id).toBe(id);
      expect(await refusal(operator.send("POST", TENANTS, { tenant_id: id }))).toBe(
        `409 Tenant '${id}' already exists`,
      );
      expect(await refusal(operator.send("POST", TENANTS, { tenant_id: "a/b" }))).toMatch(
        /^422 body.tenant_id: must be/,
      );
      expect(await refusal(operator.send("POST", `${TENANTS}/nobody/keys`, { scope: "admin" }))).toBe(
        "404 Tenant 'nobody' not found",
      );
    });
  });

  describe("the admin audit", () => {
    test("says who did what and who was refused, newest first, in pages", async () => {
      const { id, admin, runtime } = await newTenant(policy);
      await runtime.check("s", readContract);
      await runtime.send("DELETE", `${FLOW}/sessions/s`);
      expect(await runtime.action("s", publish)).toBe("block");
      await admin.ok("DELETE", `${FLOW}/sessions/s`);
      await admin.ok("POST", `${POLICY}/rollback`, { version: 1 });

      const { entries, next } = await admin.ok("GET", AUDIT);
      expect(
        entries.map(({ action, target, refused, key_scope }) => [action, target, refused, key_scope]),
      ).toStrictEqual([
        ["policy.rollback", "version 2", false, "admin"],
        ["session.clear", "s", false, "admin"],
        [`DELETE ${FLOW}/sessions/:session_id`, `${FLOW}/sessions/s`, true, "runtime"],
        ["key.create", expect.stringMatching(/^key_/), false, "admin"],
        ["policy.save", "version 1", false, "admin"],
        ["agent.register", "test-agent", false, "admin"],
        ["tenant.create", id, false, null],
      ]);
      expect(next).toBe(null);
      const first = await admin.ok("GET", `${AUDIT}?limit=4`);
      const second = await admin.ok("GET", `${AUDIT}?limit=4&before=${first.next}`);
      expect([...first.entries, ...second.entries]).toStrictEqual(entries);
    });
  });
}
