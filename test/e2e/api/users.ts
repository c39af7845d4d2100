import { exportJWK, UnsecuredJWT } from "jose";
import { describe, expect, onTestFinished, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { mailOut, policy, publish, readContract, readCustomer, textWithSsn } from "../../support/story.ts";
import { approve, lastAudit, requestIdOf, verdict } from "../support/approvals.ts";
import { startStandIn } from "../support/command.ts";
import { CAP, CHECK, OUTPUT, PROVIDER, refusal } from "../support/http.ts";
import { newProvider, tokenHeader } from "../support/identities.ts";

const UNVERIFIED = "401 X-On-Behalf-Of cannot be verified: ";
const send = (client, session_id, call, headers) =>
  client.send("POST", CHECK, { agent_key: AGENT, session_id, ...call }, headers);
const action = async (...args) => (await send(...args)).json.action;

/** The one host that the server may call. `pages` has its answer for each path. */
export async function startKeyHost() {
  const [pages, asked] = [new Map(), []];
  const answer = ({ url }) => asked.push(url) && (pages.get(url) ?? [404]);
  return { pages, asked, ...(await startStandIn(answer)) };
}

export function describeUsers(newTenant, keyHostOf) {
  async function withProvider() {
    const [tenant, provider] = await Promise.all([newTenant(policy), newProvider()]);
    await tenant.admin.ok("PUT", PROVIDER, { ...provider.names, jwks: provider.jwks });
    return { ...tenant, provider };
  }

  describe("a verified user", () => {
    test("carries reads and findings to a new session, and no other user does", async () => {
      const { admin, runtime, provider } = await withProvider();
      const [ada, bob] = await Promise.all(["ada", "bob"].map((sub) => provider.header({ sub })));
      await send(runtime, "first", readContract, ada);
      const bearer = { "x-on-behalf-of": `Bearer ${ada["x-on-behalf-of"]}` };
      const callers = [ada, bearer, await tokenHeader(admin), bob, {}];
      const actions = await Promise.all(callers.map((headers, index) => action(runtime, `${index}`, publish, headers)));
      expect(actions).toStrictEqual(["block", "block", "block", "pass", "pass"]);
      await runtime.ok("POST", OUTPUT, { agent_key: AGENT, tool_name: "notes", tool_output: textWithSsn }, bob);
      expect(await action(runtime, "last", mailOut, bob)).toBe("block");
    });

    test("is shown to the approver, and the grant is that user's alone", async () => {
      const { admin, runtime, provider } = await withProvider();
      const [ada, bob] = await Promise.all(["ada", "bob"].map((sub) => provider.header({ sub })));
      await runtime.check("s", readCustomer);
      const { request, approval_grant } = await approve(
        admin,
        requestIdOf((await send(runtime, "s", mailOut, ada)).json),
      );
      expect(request.user).toBe("ada");
      const call = { ...mailOut, approval_grant };
      expect(await verdict((await send(runtime, "s", call, bob)).json)).toMatch(/^block: .* approval user mismatch$/);
      expect(await action(runtime, "s", call, ada)).toBe("pass");
    });

    test("whose JWT cannot be believed is refused with the cause, and nothing is recorded", async () => {
      const [{ admin, runtime, provider }, impostor] = await Promise.all([withProvider(), newProvider()]);
      const ada = (claims) => provider.header({ sub: "ada", ...claims });
      for (const [headers, cause] of [
        [{ "x-on-behalf-of": "ada" }, "Invalid Compact JWS"],
        [{ "x-on-behalf-of": new UnsecuredJWT({ sub: "ada" }).encode() }, '"alg"'],
        [await impostor.header({ sub: "ada" }), "signature verification failed"],
        [await ada({ iss: "urn:rival" }), '"iss"'],
        [await ada({ aud: "payroll" }), '"aud"'],
        [await ada({ exp: Date.now() / 1000 - 31 }), '"exp"'],
        [await ada({ exp: undefined }), '"exp"'],
        [await ada({ sub: "" }), '"sub"'],
        [await ada({ sub: 7 }), '"sub"'],
      ]) {
        expect(await refusal(send(runtime, "s", readContract, headers))).toMatch(
          new RegExp(`^${UNVERIFIED}.*${cause}`),
        );
      }
      const both = { ...(await ada()), ...(await tokenHeader(admin, { user_sub: "bob" })) };
      for (const answer of [
        send(runtime, "s", readContract, both),
        runtime.send("POST", `${CAP}/mint`, { tool: "drive_read", resource: "r" }, both),
      ]) {
        expect(await refusal(answer)).toBe("401 X-On-Behalf-Of and X-Agent-Token name different users");
      }
      expect(await admin.records("s")).toStrictEqual([]);
    });
  });

  describe("an identity provider", () => {
    test("counts from when it is set until it is replaced or removed, for its tenant only", async () => {
      const [{ id, admin, runtime, provider }, other, next] = await Promise.all([
        withProvider(),
        newTenant(),
        newProvider("RS256"),
      ]);
      expect(await admin.ok("GET", PROVIDER)).toStrictEqual({
        tenant_id: id,
        provider: { ...provider.names, jwks: provider.jwks, jwks_url: null },
      });
      const [old, current] = await Promise.all([provider, next].map((each) => each.header({ sub: "ada" })));
      const statuses = (client) =>
        Promise.all([old, current].map(async (each) => (await send(client, "s", publish, each)).status));
      expect([await statuses(runtime), await statuses(other.runtime)].flat()).toStrictEqual([200, 401, 401, 401]);
      await admin.ok("PUT", PROVIDER, { ...next.names, jwks: next.jwks });
      expect(await statuses(runtime)).toStrictEqual([401, 200]);
      expect(await admin.ok("DELETE", PROVIDER)).toStrictEqual({ tenant_id: id, provider: null });
      expect(await lastAudit(admin)).toMatchObject({ action: "identity-provider.remove" });
      expect(await refusal(send(runtime, "s", publish, current))).toContain("the tenant has no identity provider");
    });

    test("may give its keys at a URL, which is fetched once, and gives 503 while it cannot be", async () => {
      const [{ id, admin, runtime }, provider, host] = [await newTenant(policy), await newProvider(), keyHostOf()];
      const [path, ada] = [`/${id}`, await provider.header({ sub: "ada" })];
      await admin.ok("PUT", PROVIDER, { ...provider.names, jwks_url: host.url + path });
      host.pages.set(`${path}/moved`, [200, JSON.stringify(provider.jwks)]);
      for (const page of [[500], [200, "<html>"], [302, "", { location: `${path}/moved` }]]) {
        host.pages.set(path, page);
        expect(await refusal(send(runtime, "s", publish, ada))).toMatch(/^503 The identity provider's keys cannot be/);
      }
      host.pages.set(path, host.pages.get(`${path}/moved`));
      expect(await action(runtime, "first", readContract, ada)).toBe("pass");
      expect(await action(runtime, "second", publish, ada)).toBe("block");
      expect(host.asked.filter((asked) => asked.startsWith(path))).toStrictEqual(Array(4).fill(path));
    });

    test("is refused with a secret in it, or a host that the operator has not allowed", async () => {
      const [{ admin }, { names, jwks, privateKey }, unlisted] = [
        await newTenant(),
        await newProvider(),
        await startKeyHost(),
      ];
      onTestFinished(unlisted.close);
      const { url } = keyHostOf();
      for (const [changes, why] of [
        [{}, "jwks: give either"],
        [{ jwks, jwks_url: url }, "jwks: give either"],
        [{ jwks: { keys: [await exportJWK(privateKey)] } }, "jwks.keys.0: must be a public"],
        [{ jwks: { keys: [{ kty: "oct", k: "c2VjcmV0" }] } }, "jwks.keys.0: must be a public"],
        [{ jwks_url: url.replace("//", "//me:secret@") }, "jwks_url: must hold no user name"],
        [{ jwks_url: url.replace("http", "ftp") }, "jwks_url: Invalid URL"],
        [{ jwks_url: unlisted.url }, "jwks_url: its host is not in the server's HEADGATE_ALLOWED_HOSTS"],
      ]) {
        expect(await refusal(admin.send("PUT", PROVIDER, { ...names, ...changes }))).toContain(`422 body.${why}`);
      }
      expect([(await admin.ok("GET", PROVIDER)).provider, unlisted.asked]).toStrictEqual([null, []]);
    });
  });
}
