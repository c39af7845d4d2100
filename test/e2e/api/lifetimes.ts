import { decodeJwt, decodeProtectedHeader } from "jose";
import { describe, expect, onTestFinished, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { mailIn, mailOut, policy } from "../../support/story.ts";
import { approve, deny, granted, hold, holding, requestIdOf, untilWaiting, verdict } from "../support/approvals.ts";
import { signedIn } from "../support/browsers.ts";
import { setClock } from "../support/clock.ts";
import { APPROVALS, CHECK, refusal, SIGN_IN } from "../support/http.ts";
import { capabilitiesFor } from "../support/identities.ts";
import { expectRefused, verifyGrant } from "./grants.ts";
import { ENDED } from "./sign-ins.ts";
import { waitOn } from "./waits.ts";

const keyOf = (token) => decodeProtectedHeader(token).kid;

/** These restart the server and move its clock, so they come late. */
export function describeLifetimes(serverOf, mode) {
  const newTenant = (saved) => serverOf().admin.newTenant(saved);
  function moveClock(seconds) {
    onTestFinished(() => setClock(serverOf(), 0));
    return setClock(serverOf(), seconds);
  }

  describe("over time", () => {
    test("a stop answers those who wait, and requests, grants, tokens and sign-ins outlive it", async () => {
      const server = serverOf();
      const before = await newTenant(policy);
      const { grant } = await granted(before);
      const { headers } = await capabilitiesFor(before.admin);
      const [browser, leaving] = [await signedIn(before.admin), await signedIn(before.admin)];
      await leaving.copy().ok("DELETE", SIGN_IN);
      const id = await hold(before.runtime, "second");
      const waiting = waitOn(before.runtime, id);
      await untilWaiting(before.admin, 1);
      await server.restart("SIGTERM", {
        HEADGATE_SIGNING_KEY_ROTATION_MS: "1000",
        HEADGATE_IN_FLIGHT_MAX: "4",
        HEADGATE_SIGN_IN_TTL_MS: "60000",
      });
      expect((await waiting).status).toBe("pending");

      const [admin, runtime] = [before.admin, before.runtime].map(({ key }) => server.admin.as(key));
      expect([(await browser.copy(admin.url).who()).role, await leaving.copy(admin.url).who()]).toStrictEqual([
        "admin",
        null,
      ]);
      await verifyGrant(admin, grant);
      expect(await runtime.action("s", mailOut, { approval_grant: grant })).toBe("pass");
      expect((await runtime.ok("POST", CHECK, { agent_key: AGENT, ...mailIn }, headers)).action).toBe("pass");
      const { request, approval_grant } = await approve(admin, id);
      expect(request.tool_params).toStrictEqual(mailOut.tool_params);
      expect(keyOf(approval_grant)).not.toBe(keyOf(grant));
    });

    test("waits take none of the room for calls, here two for a tenant", async () => {
      const { admin, runtime } = await newTenant(policy);
      const id = await hold(runtime);
      const waits = [];
      while (waits.length < 5) await untilWaiting(admin, waits.push(waitOn(runtime, id)));
      expect(await runtime.action("s", mailIn)).toBe("pass");
      await approve(admin, id);
      expect((await Promise.all(waits)).map(({ status }) => status)).toStrictEqual(Array(5).fill("approved"));
    });

    test("the signing key changes, and a grant by the old one still verifies and works", async () => {
      const tenant = await newTenant(policy);
      const { id, grant } = await granted(tenant);
      const collect = async () => (await waitOn(tenant.runtime, id)).approval_grant;
      await expect.poll(async () => keyOf(await collect()), { timeout: 20_000 }).not.toBe(keyOf(grant));
      for (const each of [grant, await collect()]) await verifyGrant(tenant.admin, each);
      expect(await tenant.runtime.action("s", mailOut, { approval_grant: grant })).toBe("pass");
    });

    // The broker's clock cannot be moved on, so the server opens and approves this request as if it were earlier.
    test("a grant of over five minutes ago is refused and audited, and its agent can collect another", async () => {
      const tenant = await newTenant(policy);
      await moveClock(-305);
      const id = await hold(tenant.runtime);
      const { approval_grant: old } = await approve(tenant.admin, id);
      await moveClock(0);
      await expectRefused(tenant, old, "approval grant expired");
      const { approval_grant } = await waitOn(tenant.runtime, id);
      expect(await tenant.runtime.action("s", mailOut, { approval_grant })).toBe("pass");
    });

    // The rest move the log's clock forward, which on Kafka is the broker's.
    if (mode !== "embedded") return;

    test("a request runs out, with its approval, and wakes its agent; a denial is forgotten; tokens and sign-ins expire", async () => {
      const tenant = await newTenant(holding({ approval_ttl_seconds: 60 }));
      const { admin, runtime } = tenant;
      const approved = await granted(tenant);
      const [pending, denied] = [await hold(runtime, "pending"), await hold(runtime, "denied")];
      await deny(admin, denied);
      const agent = await capabilitiesFor(admin, { ttl_seconds: 60 });
      const [cap, browser] = [await agent.mint(mailIn), await signedIn(admin)];
      expect(decodeJwt(approved.grant).exp).toBeLessThan(Date.now() / 1000 + 61);
      const waiting = waitOn(runtime, pending);
      await untilWaiting(admin, 1);
      await moveClock(62);

      expect((await waiting).status).toBe("expired");
      expect((await admin.ok("GET", `${APPROVALS}?status=expired`)).total).toBe(2);
      expect(await approve(admin, pending)).toStrictEqual({
        status: "expired",
        request: expect.any(Object),
        counted: false,
        not_counted_because: `${pending} is already expired`,
      });
      await expectRefused(tenant, approved.grant, "approval grant expired");
      expect(await verdict(runtime.check("s", mailOut, { approval_request_id: approved.id }))).toBe(
        "block: Cross-app flow approval rejected: Approval request expired",
      );
      for (const [session, earlier] of Object.entries({ pending, denied })) {
        const again = await runtime.check(session, mailOut);
        expect([again.action, requestIdOf(again) === earlier]).toStrictEqual(["pending_confirmation", false]);
      }
      expect((await agent.verify(cap)).error).toBe("cap expired");
      expect(await refusal(agent.ask(mailIn))).toBe("401 agent token expired");
      expect(await refusal(browser.send("GET", APPROVALS))).toBe(ENDED);
    });
  });
}
