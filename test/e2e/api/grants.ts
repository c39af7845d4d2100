import { hash } from "node:crypto";
import {
  createRemoteJWKSet,
  decodeJwt,
  decodeProtectedHeader,
  exportJWK,
  generateKeyPair,
  jwtVerify,
  SignJWT,
} from "jose";
import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { mailOut, policy, readCustomer } from "../../support/story.ts";
import { approve, granted, hold, lastAudit, mailBody, requestIdOf, verdict } from "../support/approvals.ts";
import { CHECK, JWKS } from "../support/http.ts";
import { tokenHeader } from "../support/identities.ts";

const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");

/** As an outside verifier would. */
export function verifyGrant({ url }, grant) {
  return jwtVerify(grant, createRemoteJWKSet(new URL(url + JWKS)), { issuer: "headgate", typ: "grant+jwt" });
}

export async function expectRefused({ admin, runtime }, approval_grant, reason, changes = {}) {
  expect(await verdict(runtime.check("s", mailOut, { approval_grant, ...changes }))).toBe(
    `block: Cross-app flow approval grant rejected: ${reason}`,
  );
  expect(await lastAudit(admin)).toMatchObject({
    action: "approval.use",
    refused: true,
    key_scope: "runtime",
    detail: expect.stringContaining(`${reason} (agent `),
  });
}

export function describeGrants(newTenant) {
  describe("a grant", () => {
    test("verifies against the JWKS, and holds the SHA-256 of the arguments in RFC 8785 form", async () => {
      const { id: tenant_id, admin, runtime } = await newTenant(policy);
      const sent = String.raw`{"to": "a@globex.example", "\ufb33": [1E30, 4.50, 2e-3, -0], "😀": "\u000F\u20ac\/\n",
        "9": {"b": null, "B": true}, "10": 333333333.33333329}`;
      const canonical =
        '{"10":333333333.3333333,"9":{"B":true,"b":null},"to":"a@globex.example",' +
        '"😀":"\\u000f€/\\n","\ufb33":[1e+30,4.5,0.002,0]}';
      await runtime.check("s", readCustomer);
      const request_id = requestIdOf(await runtime.ok("POST", CHECK, mailBody(sent)));
      const { approval_grant } = await approve(admin, request_id);
      const { payload, protectedHeader } = await verifyGrant(admin, approval_grant);
      expect(payload).toStrictEqual({
        iss: "headgate",
        jti: expect.any(String),
        iat: expect.any(Number),
        exp: expect.closeTo(payload.iat + 300, -1),
        request_id,
        tenant_id,
        agent_id: AGENT,
        session_id: "s",
        tool: "mail_send",
        params_hash: hash("sha256", canonical),
        approvers: ["dana"],
      });
      const { kid } = protectedHeader;
      const key = { kty: "OKP", crv: "Ed25519", alg: "EdDSA", use: "sig", kid, x: expect.any(String) };
      expect(kid).toMatch(/^grant-/);
      expect((await admin.as(undefined).ok("GET", JWKS)).keys).toContainEqual(key);
      expect((await runtime.ok("POST", CHECK, mailBody(canonical, { approval_grant }))).action).toBe("pass");
    });

    test("that is forged, signed again or tampered with is refused and audited, and spends nothing", async () => {
      const tenant = await newTenant(policy);
      const { grant } = await granted(tenant);
      const [header, claims, parts] = [decodeProtectedHeader(grant), decodeJwt(grant), grant.split(".")];
      const { publicKey, privateKey } = await generateKeyPair("EdDSA");
      const sign = (changes, key = privateKey) =>
        new SignJWT(claims).setProtectedHeader({ ...header, ...changes }).sign(key);
      const { x } = (await tenant.admin.ok("GET", JWKS)).keys.find(({ kid }) => kid === header.kid);
      const unapproved = await hold(tenant.runtime, "other");
      const bad = "invalid approval grant signature";
      for (const [forgery, reason] of [
        ["approved", "malformed approval grant"],
        [await sign({ kid: "grant-own", jwk: await exportJWK(publicKey) }), `${bad} (unknown signing key)`],
        [await sign({}), bad],
        [await sign({ alg: "HS256" }, Buffer.from(x, "base64url")), bad],
        [`${encode({ ...header, alg: "none" })}.${parts[1]}.`, bad],
        [parts.with(1, encode({ ...claims, request_id: unapproved })).join("."), bad],
        [(await tokenHeader(tenant.admin))["x-agent-token"], "wrong kind of token (expected: approval grant)"],
      ]) {
        await expectRefused(tenant, forgery, reason);
      }
      expect(await tenant.runtime.action("s", mailOut, { approval_grant: grant })).toBe("pass");
    });

    test("for another tenant, session, agent, tool or arguments is refused and audited, and spends nothing", async () => {
      const [tenant, twin] = await Promise.all([newTenant(policy), newTenant(policy)]);
      const [{ grant }, twins] = await Promise.all([granted(tenant), granted(twin)]);
      await tenant.admin.register("other");
      await tenant.runtime.check("second", readCustomer);
      await expectRefused(tenant, twins.grant, "approval tenant mismatch");
      for (const [changes, reason] of [
        [{ session_id: "second" }, "approval session mismatch"],
        [{ agent_key: "other" }, "approval agent mismatch"],
        [{ tool_name: "mail_forward" }, "approval tool mismatch"],
        [{ route: "elsewhere" }, "approval tool mismatch"],
        [{ tool_params: { to: "eve@rival.example" } }, "approval params mismatch (arguments changed since approval)"],
      ]) {
        await expectRefused(tenant, grant, reason, changes);
      }
      expect(await tenant.runtime.action("s", mailOut, { approval_grant: grant })).toBe("pass");
    });
  });
}
