import { describe, expect, test } from "vitest";
import { mailOut, policy } from "../../support/story.ts";
import { approve, deny, hold, holding, newApprover, untilWaiting } from "../support/approvals.ts";
import { APPROVALS } from "../support/http.ts";

/** A wait that nothing woke would answer `pending`, as it was last seen. */
export const waitOn = (client, id, timeout = 60) => client.ok("GET", `${APPROVALS}/${id}/wait?timeout=${timeout}`);

export function describeWaits(newTenant) {
  describe("an inbox that waits", () => {
    test("is woken by each new request and vote of its own tenant, and by nothing else", async () => {
      const [{ admin, runtime }, other] = await Promise.all([
        newTenant(holding({ min_approvals: 2 })),
        newTenant(policy),
      ]);
      const changes = async (query = "") => (await admin.ok("GET", `${APPROVALS}/changes?${query}`)).latest;
      async function wokenBy(change) {
        const before = await changes();
        const waiting = changes(`after=${before}&timeout=60`);
        await untilWaiting(admin, 1);
        const result = await change();
        expect(await waiting).toBeGreaterThan(before);
        return result;
      }
      await hold(other.runtime);
      await runtime.check("s", mailOut);
      expect(await changes("after=0&timeout=0.05")).toBe(0);
      const id = await wokenBy(() => hold(runtime));
      await wokenBy(() => approve(admin, id));
      expect(await changes("after=0")).toBe(await changes());
    });
  });

  describe("an agent that waits", () => {
    test("sleeps through a first vote, and collects its grant on the deciding one", async () => {
      const { admin, runtime } = await newTenant(holding({ min_approvals: 2 }));
      const lee = await newApprover(admin, "lee");
      const id = await hold(runtime);
      const waiting = waitOn(runtime, id);
      await untilWaiting(admin, 1);
      await approve(admin, id, "dana");
      await untilWaiting(admin, 1);
      const { approval_grant: approversCopy } = await approve(lee, id);
      const [woken, late] = [await waiting, await waitOn(runtime, id)];
      const actions = [];
      for (const approval_grant of [woken.approval_grant, late.approval_grant, approversCopy]) {
        expect(approval_grant).toBeTypeOf("string");
        actions.push(await runtime.action("s", mailOut, { approval_grant }));
      }
      expect(actions).toStrictEqual(["pass", "block", "block"]);
      expect(await waitOn(runtime, id)).toStrictEqual({ status: "consumed", request: expect.any(Object) });
    });

    test("hears of a denial, with its reason", async () => {
      const { admin, runtime } = await newTenant(policy);
      const id = await hold(runtime);
      const waiting = waitOn(runtime, id);
      await untilWaiting(admin, 1);
      await deny(admin, id, "Not yet");
      const request = expect.objectContaining({ decision_reason: "Not yet" });
      expect(await waiting).toStrictEqual({ status: "denied", request });
    });

    test("is told at its timeout that the request is pending", async () => {
      const { runtime } = await newTenant(policy);
      expect(await waitOn(runtime, await hold(runtime), 0.05)).toStrictEqual({
        status: "pending",
        request: expect.any(Object),
      });
    });

    test("is forgotten when it leaves, and the others still wait", async () => {
      const { admin, runtime } = await newTenant(policy);
      const id = await hold(runtime);
      const [leaving, staying] = [new AbortController(), waitOn(runtime, id)];
      const options = { headers: { "x-api-key": runtime.key }, signal: leaving.signal };
      const left = fetch(`${runtime.url}${APPROVALS}/${id}/wait?timeout=60`, options).catch(({ name }) => name);
      await untilWaiting(admin, 2);
      leaving.abort();
      await untilWaiting(admin, 1);
      await approve(admin, id);
      expect([await left, (await staying).status]).toStrictEqual(["AbortError", "approved"]);
    });
  });
}
