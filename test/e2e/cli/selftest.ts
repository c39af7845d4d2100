import { describe, expect, test } from "vitest";
import { policy } from "../../support/story.ts";
import { commandFor, failed, printed, runThroughRelay } from "../support/command.ts";
import { APPROVALS, AUDIT, CHECK, POLICY, REGISTRY, stateOf } from "../support/http.ts";

const matches = (pattern) => expect.stringMatching(pattern);
const PASSED = printed(matches(/^(PASS .*\n){12}12 passed, 0 failed\n$/));
const isSave = ({ method, url }) => method === "PUT" && url === POLICY;
const isMail = ({ url, body }) => url === CHECK && body.includes("send_mail");

export function describeSelftest(newTenant) {
  /** `expectRestored` compares with the policy at the start, unless it is given another. */
  async function tenantWith(saved) {
    const { admin, ...rest } = await newTenant(saved);
    const before = (await admin.ok("GET", POLICY)).policy;
    async function expectRestored(expected = before) {
      expect((await admin.ok("GET", POLICY)).policy).toStrictEqual(expected);
      expect(Object.keys((await admin.ok("GET", REGISTRY)).agents)).toStrictEqual(["test-agent"]);
      const { approvals } = await admin.ok("GET", APPROVALS);
      expect(approvals.filter(({ status }) => status === "pending" || status === "approved")).toStrictEqual([]);
      const { target } = (await admin.ok("GET", AUDIT)).entries.find(({ action }) => action === "agent.remove");
      // This policy would label anything that its sessions still held.
      await admin.savePolicy({ apps: { all: { tools: "*", classification: "internal" } } });
      for (const session of "abc") expect(await admin.records(`${target}-${session}`)).toStrictEqual([]);
    }
    return { ...rest, admin, expectRestored, relayed: (meanwhile) => runThroughRelay(admin, "selftest", meanwhile) };
  }

  describe.concurrent("headgate selftest", () => {
    test.for([
      ["no policy", undefined],
      ["a policy", { ...policy, mode: "monitor", principal_scope: "agent" }],
    ])("passes on a tenant with %s, and restores it", async ([, saved]) => {
      const { admin, expectRestored } = await tenantWith(saved);
      expect(await commandFor({})(`selftest --base-url ${admin.url}/ --api-key ${admin.key}`)).toStrictEqual(PASSED);
      await expectRestored();
    });

    test("exits with 1 if a check fails, and restores everything", async () => {
      const { relayed, expectRestored } = await tenantWith(policy);
      const result = await relayed(({ url }) => url.endsWith("/approve") && [200, '{"status": "pending"}']);
      const stdout = matches(/^(PASS .*\n){8}(FAIL .*: no grant was given\n){3}PASS .*\n9 passed, 3 failed\n$/);
      expect(result).toStrictEqual({ code: 1, stdout, stderr: "" });
      await expectRestored();
    });

    test.for([
      ["SIGINT", "a call is being held", isMail, policy],
      ["SIGTERM", "its policy is being saved", isSave, undefined],
    ])("restores everything after %s while %s", async ([signal, , isMoment, saved]) => {
      const { relayed, expectRestored } = await tenantWith(saved);
      const result = await relayed((request, child) => isMoment(request) && child.kill(signal));
      expect(result).toMatchObject({ code: 1, stderr: "headgate: interrupted\n" });
      await expectRestored();
    });

    test.for([
      ["just before its own", isSave],
      ["while it runs", isMail],
    ])("keeps a policy that somebody saves %s", async ([, isMoment]) => {
      const { admin, relayed, expectRestored } = await tenantWith(policy);
      await relayed((request) => isMoment(request) && admin.savePolicy({ description: "newer" }));
      await expectRestored(expect.objectContaining({ description: "newer" }));
    });

    test("says how to put the policy back if it cannot, and the next run does", async () => {
      const { run, relayed, expectRestored } = await tenantWith(policy);
      const result = await relayed(({ url }) => url.endsWith("/rollback") && [503, '{"detail": "Down"}']);
      expect(result).toMatchObject({
        code: 1,
        stderr: matches(/may still be in force. Run: headgate policy rollback 1\n$/),
      });
      expect(await run("selftest")).toStrictEqual(PASSED);
      await expectRestored();
    });

    test("changes nothing with a wrong key, or one that is not an admin's", async () => {
      const { admin, runtime, run } = await newTenant(policy);
      const before = await stateOf(admin);
      expect(await run("selftest --api-key wrong")).toStrictEqual(
        failed(matches(/not known\n {2}Set --api-key to a key/)),
      );
      expect(await stateOf(admin)).toStrictEqual(before);
      expect(await commandFor(runtime)("selftest")).toStrictEqual(
        failed(matches(/^headgate: This needs an admin key.*\n$/)),
      );
      expect(await admin.ok("GET", POLICY)).toStrictEqual(before[0]);
    });
  });
}
