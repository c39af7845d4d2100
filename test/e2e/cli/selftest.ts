import { describe, expect, test } from "vitest";
import { policy } from "../../support/story.ts";
import { commandFor, failed, printed, runThroughRelay } from "../support/command.ts";
import { POLICY } from "../support/http.ts";

const matches = (pattern) => expect.stringMatching(pattern);

export function describeSelftest(newTenant) {
  describe.concurrent("headgate selftest", () => {
    test("passes with a URL and an admin key alone", async () => {
      const { admin } = await newTenant();
      expect(await commandFor({})(`selftest --base-url ${admin.url}/ --api-key ${admin.key}`)).toStrictEqual(
        printed(matches(/^(PASS .*\n){12}12 passed, 0 failed\n$/)),
      );
    });

    test("exits with 1 if a check fails", async () => {
      const { admin } = await newTenant(policy);
      const checks = [
        { claim: "One", failure: null },
        { claim: "Two", failure: "got pass" },
      ];
      const answer = [200, JSON.stringify({ passed: false, checks })];
      const result = await runThroughRelay(admin, "selftest", ({ url }) => url.endsWith("/selftest") && answer);
      expect(result).toStrictEqual({
        code: 1,
        stdout: "PASS  One\nFAIL  Two: got pass\n1 passed, 1 failed\n",
        stderr: "",
      });
    });

    test("leaves the policy in force when it is killed after its first change", async () => {
      const { admin } = await newTenant(policy);
      const before = await admin.ok("GET", POLICY);
      await runThroughRelay(admin, "selftest", async ({ method, url, body }, child) => {
        if (method === "GET" || url.endsWith("/registry")) return undefined;
        await admin.ok(method, url, body || undefined);
        child.kill("SIGKILL");
        return [200, "{}"];
      });
      expect(await admin.ok("GET", POLICY)).toStrictEqual(before);
    });

    test("refuses a wrong key, one that is not an admin's, and a tenant that blocks nothing", async () => {
      const { admin, runtime, run } = await newTenant(policy);
      expect(await run("selftest --api-key wrong")).toStrictEqual(
        failed(matches(/not known\n {2}Set --api-key to a key/)),
      );
      expect(await commandFor(runtime)("selftest")).toStrictEqual(
        failed(matches(/^headgate: This needs an admin key.*\n$/)),
      );
      await admin.ok("PUT", "/v1/tenant/me", { mode: "monitor" });
      expect(await run("selftest")).toStrictEqual(failed(matches(/in monitor mode/)));
    });
  });
}
