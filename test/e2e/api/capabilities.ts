import { hash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { mailIn, mailOut, policy, publish, readContract, readCustomer } from "../../support/story.ts";
import { approve, lastAudit } from "../support/approvals.ts";
import { AUTH_CAP, CAP, REGISTRY, refusal } from "../support/http.ts";
import { capabilitiesFor } from "../support/identities.ts";

const refused = (error) => ({ valid: false, claims: null, error });
const denied = (reason) => ({
  error: "authz_denied",
  request_id: expect.any(String),
  reasons: [expect.stringContaining(reason)],
});

async function forbidden(answering) {
  const { status, json } = await answering;
  expect(status).toBe(403);
  return json.detail;
}

export function describeCapabilities(newTenant) {
  describe("a capability", () => {
    test.for([CAP, AUTH_CAP])("under %s is held, approved, minted once and verified once", async (prefix) => {
      const { id, admin } = await newTenant(policy);
      const { ask, mint, verify } = await capabilitiesFor(admin, {}, prefix);
      await mint(readCustomer);
      expect(await admin.records("s")).toMatchObject([{ tool: "crm_get_account", path: "cap_mint" }]);
      const held = await forbidden(ask(mailOut));
      expect(held).toMatchObject({
        reason: "approval_required",
        required_approvals: 1,
        expires_at: expect.any(Number),
      });
      const { request, approval_grant } = await approve(admin, held.request_id);
      expect(request).toMatchObject({ ...mailOut, resource: "r", user: "ada" });

      const limits = { scope_constraints: ["send"], data_scope: "eu", clearance_max: "internal" };
      const cap = await mint(mailOut, { approval_grant, ...limits });
      expect(cap).toMatchObject({ expires_in: 30, decision: { allowed: true, tool: "mail_send", resource: "r" } });
      expect(await forbidden(ask(mailOut, { approval_grant }))).toStrictEqual(denied("approval replay detected"));
      expect(await verify(cap, { expected_resource: "r", tool_params: mailOut.tool_params })).toStrictEqual({
        valid: true,
        error: null,
        claims: {
          cap_id: cap.cap_id,
          tenant_id: id,
          agent_id: AGENT,
          agent_instance_id: "pod-1",
          user_sub: "ada",
          session_id: "s",
          tool: "mail_send",
          resource: "r",
          params_hash: hash("sha256", '{"body":"Summary","to":"legal@globex.example"}'),
          scope: ["send"],
          data_scope: "eu",
          clearance_max: "internal",
          exp: expect.closeTo(Date.now() / 1000 + 30, -2),
        },
      });
      expect(await verify(cap)).toStrictEqual(refused("cap replay detected (nonce already used)"));
    });

    test("needs a grant for its own resource and instance, which a plain call cannot use", async () => {
      const { admin, runtime } = await newTenant(policy);
      const [agent, sibling] = [
        await capabilitiesFor(admin),
        await capabilitiesFor(admin, { agent_instance_id: "pod-2" }),
      ];
      await runtime.check("s", readCustomer);
      const { approval_grant } = await approve(admin, (await forbidden(agent.ask(mailOut))).request_id);
      const elsewhere = agent.ask(mailOut, { approval_grant, resource: "other" });
      expect(await forbidden(elsewhere)).toStrictEqual(denied("approval resource mismatch"));
      expect(await forbidden(sibling.ask(mailOut, { approval_grant }))).toStrictEqual(
        denied("approval instance mismatch"),
      );
      expect(await runtime.action("s", mailOut, { approval_grant })).toBe("block");
      expect((await agent.ask(mailOut, { approval_grant })).status).toBe(200);
    });

    test("is judged by its $resource, its user's other sessions and the registry", async () => {
      const byResource = { tools: "s3_put", param: "$resource", matches: "^s3://public/", exposure: "public" };
      const { admin } = await newTenant({ ...policy, exposure_rules: [byResource] });
      const { ask, mint, verify } = await capabilitiesFor(admin);
      const put = { tool_name: "s3_put" };
      await mint(readContract, { session_id: "earlier" });
      expect(await forbidden(ask(put, { resource: "s3://public/a" }))).toStrictEqual(denied("rule 'never-publish'"));
      const cap = await mint(put, { resource: "s3://private/a" });
      await admin.ok("PUT", `${REGISTRY}/${AGENT}`, { tools: ["drive_*"] });
      const reason = `Agent '${AGENT}' is not allowed to use tool 's3_put'`;
      expect([await forbidden(ask(put)), await verify(cap)]).toStrictEqual([denied(reason), refused(reason)]);
    });

    test("is refused, and audited, if its session has since read what forbids the call", async () => {
      const { admin, runtime } = await newTenant(policy);
      const { mint, verify } = await capabilitiesFor(admin);
      const caps = [await mint(publish), await mint(mailOut), await mint(mailIn)];
      await runtime.check("s", readCustomer);
      expect((await verify(caps[0])).error).toMatch(/^Cross-app flow blocked by rule 'never-publish'/);
      expect(await lastAudit(admin)).toMatchObject({ action: "capability.use", target: caps[0].cap_id, refused: true });
      expect((await verify(caps[1])).error).toMatch(/^Cross-app flow requires approval by rule 'customers'/);
      expect((await verify(caps[2])).valid).toBe(true);
    });

    test("is not spent by a verification that expects another call, down to a 64-bit id", async () => {
      const { admin } = await newTenant(policy);
      const { headers, verify } = await capabilitiesFor(admin);
      const withId = (body, member, last) =>
        `{"${member}": {"id": 900719925474099${last}}, ${JSON.stringify(body).slice(1)}`;
      const minted = await admin.ok(
        "POST",
        `${CAP}/mint`,
        withId({ tool: "pay", resource: "r" }, "tool_params", 3),
        headers,
      );
      const { cap_token } = minted;
      const changed = "cap params mismatch (arguments changed since the mint)";
      for (const [changes, error] of [
        [{ expected_tool: "refund" }, "cap tool mismatch"],
        [{ expected_resource: "" }, "cap resource mismatch"],
        [{ tool_params: {} }, changed],
        [{ cap_token: cap_token.slice(0, -4) }, "invalid cap signature"],
        [{ cap_token: headers["x-agent-token"] }, "wrong kind of token (expected: cap)"],
        [{ cap_token: "" }, "malformed cap"],
      ]) {
        expect(await verify({ cap_token, tool: "pay" }, changes)).toStrictEqual(refused(error));
      }
      const expecting = (last) =>
        admin.ok("POST", `${CAP}/verify`, withId({ cap_token, expected_tool: "pay" }, "expected_params", last));
      expect([(await expecting(2)).error, (await expecting(3)).valid]).toStrictEqual([changed, true]);
    });

    test("can be verified with every claim at its longest", async () => {
      const { admin } = await newTenant();
      const { mint, verify } = await capabilitiesFor(admin);
      const [short, long] = [256, 512].map((length) => "\u0001".repeat(length));
      const claims = { resource: long, session_id: long, data_scope: short, scope_constraints: Array(16).fill(short) };
      expect((await verify(await mint({ tool_name: short }, claims))).valid).toBe(true);
    });

    test("can be revoked by its own tenant until it is used", async () => {
      const [{ admin, runtime }, other] = await Promise.all([newTenant(), newTenant()]);
      const { mint, verify } = await capabilitiesFor(admin);
      const [unwanted, used] = [await mint(publish), await mint(publish)];
      const revoke = (client, { cap_id }) => client.send("POST", `${CAP}/revoke`, { cap_id });
      expect(await refusal(revoke(other.admin, used))).toMatch(/^404 Capability .* is not known/);
      expect((await revoke(runtime, unwanted)).json).toStrictEqual({ status: "revoked", cap_id: unwanted.cap_id });
      expect([await verify(unwanted), (await verify(used)).valid]).toStrictEqual([refused("cap revoked"), true]);
      expect(await refusal(revoke(runtime, used))).toMatch(/^409 .* has already been used/);
    });
  });
}
