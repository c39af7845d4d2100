import { describe, expect, test } from "vitest";
import { FLOW, flowResult, OPERATOR_KEY } from "../../support/client.ts";
import { policy, publish, readContract } from "../../support/story.ts";
import { Browser, signedIn } from "../support/browsers.ts";
import { APPROVALS, AUDIT, KEYS, POLICY, refusal, SIGN_IN, SIGN_IN_PROVIDER, TENANTS } from "../support/http.ts";

const WARNING = "a key that is not an admin's is writing";

/** These restart the server with other settings, so they come last. */
export function describeSwitches(serverOf) {
  async function clearAsRuntime(server) {
    await server.runtime.ok("DELETE", `${FLOW}/sessions/s`);
    expect((await server.admin.ok("GET", `${AUDIT}?limit=1`)).entries).toMatchObject([
      { action: "session.clear", key_scope: "runtime" },
    ]);
    expect(await refusal(server.runtime.send("POST", `${APPROVALS}/none/approve`, { approver: "dana" }))).toMatch(
      /^404/,
    );
    expect((await server.runtime.send("POST", `${FLOW}/sessions/s/dismiss`)).status).toBe(403);
    expect((await server.runtime.send("POST", "/v1/shield/session/prompt")).status).toBe(403);
    expect((await server.runtime.send("POST", KEYS, { scope: "admin" })).status).toBe(403);
    expect((await server.runtime.send("PUT", "/v1/tenant/me", { mode: "monitor" })).status).toBe(403);
  }

  describe("the switches", () => {
    test("SHIELD_XFLOW=off judges no flow, but the registry holds and reads are remembered", async () => {
      const server = serverOf();
      await server.admin.register();
      await server.admin.savePolicy(policy);
      await server.restart("SIGTERM", {
        SHIELD_XFLOW: "off",
        SHIELD_REGISTRY_WRITE_SCOPE: "warn",
        HEADGATE_PUBLIC_URL: "https://gate.example",
      });
      await server.runtime.check("unjudged", readContract);
      const answer = await server.runtime.check("unjudged", publish);
      expect([answer.action, flowResult(answer)]).toStrictEqual(["pass", undefined]);
      expect(await server.runtime.action("unjudged", publish, { agent_key: "stranger" })).toBe("block");
      expect(await server.admin.ok("GET", POLICY)).toMatchObject({
        configured: true,
        enforced: false,
        globally_disabled: true,
      });
      expect(await server.admin.records("unjudged")).toMatchObject([{ tool: "drive_read_file" }]);
    });

    test("SHIELD_REGISTRY_WRITE_SCOPE=warn lets any key write, and logs it, but keys stay the admin's", async () => {
      await clearAsRuntime(serverOf());
      await expect.poll(() => serverOf().process.output.stderr).toContain(WARNING);
    });

    test("that gate lets no agent sign in, and no approver's sign-in write", async () => {
      const { admin, runtime } = serverOf();
      expect((await runtime.send("POST", SIGN_IN)).status).toBe(403);
      const browser = await signedIn(admin.as((await admin.issueKey("approver", { name: "dana" })).key));
      expect(await refusal(browser.send("DELETE", POLICY))).toBe("403 An approver's sign-in opens approvals only");
    });

    test("an https HEADGATE_PUBLIC_URL is the provider's way back, and only a __Host- cookie counts", async () => {
      const { admin } = serverOf();
      expect((await admin.ok("GET", SIGN_IN_PROVIDER)).redirect_uri).toBe("https://gate.example/");
      const browser = new Browser(admin.url);
      const { headers } = await browser.send("POST", SIGN_IN, undefined, { "x-api-key": admin.key });
      expect(headers.get("set-cookie")).toMatch(
        /^__Host-headgate=[^;]+; Max-Age=\d+; Path=\/; HttpOnly; Secure; SameSite=Strict$/,
      );
      await browser.ok("GET", KEYS);
      const cookie = browser.cookies.header.replace("__Host-", "");
      expect((await browser.send("GET", KEYS, undefined, { cookie })).status).toBe(401);
    });

    test("with the gate off nothing is logged, and with no operator's key nobody manages tenants", async () => {
      const server = serverOf();
      await server.restart("SIGTERM", { SHIELD_REGISTRY_WRITE_SCOPE: "off", HEADGATE_OPERATOR_KEY: undefined });
      await clearAsRuntime(server);
      expect(await refusal(server.admin.as(OPERATOR_KEY).send("GET", TENANTS))).toMatch(
        /^403 .* start the server with HEADGATE_OPERATOR_KEY/,
      );
      expect(server.process.output.stderr).not.toContain(WARNING);
    });
  });
}
