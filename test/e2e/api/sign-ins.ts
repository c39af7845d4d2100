import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { policy } from "../../support/story.ts";
import { approve, hold, lastAudit, untilWaiting } from "../support/approvals.ts";
import { Browser, signedIn } from "../support/browsers.ts";
import { knock } from "../support/gateway.ts";
import { APPROVALS, KEYS, refusal, SIGN_IN, SIGN_INS, TRAIL } from "../support/http.ts";

export const ENDED = "401 Your sign-in has ended. Sign in again.";
const NO_TOKEN = "403 X-CSRF-Token is missing, or is of another sign-in. Reload the page.";
const ME = "/v1/tenant/me";

export function describeSignIns(newTenant, operations) {
  /** The answer of each route that needs a tenant's key. Signing out would end the rest, so that is left out. */
  async function tryRoutes(browser, isWanted = (_operation) => true) {
    const routes = operations().filter(
      (each) => /^Needs an? .*key/.test(each.description) && each.path !== SIGN_IN && isWanted(each),
    );
    const ask = async ({ name, method, path }) => {
      const { status, headers } = await browser.send(method, path.replace(/\{\w+\}/g, "1"));
      return { name, status: Number(headers.get("x-headgate-status") ?? status) };
    };
    const answers = await Promise.all(routes.map(ask));
    expect(answers.length).toBeGreaterThan(40);
    return answers.filter(({ status }) => status !== 403).map(({ name }) => name);
  }

  describe("a sign-in with a key", () => {
    test("is a cookie that no script reads, acts as the key, and is in the audit with its end", async () => {
      const { id, admin } = await newTenant();
      const { key, key_id } = await admin.issueKey("admin", { name: "dana" });
      const browser = new Browser(admin.url);
      expect(await browser.who()).toBe(null);
      const { headers, json } = await browser.send("POST", SIGN_IN, undefined, { "x-api-key": key });
      expect(headers.getSetCookie()).toStrictEqual([
        expect.stringMatching(/^headgate=[\w%-]+; Max-Age=43200; Path=\/; HttpOnly; SameSite=Strict$/),
      ]);
      expect(json.sign_in).toMatchObject({ tenant_id: id, key_id, name: "dana", role: "admin", via: "key" });
      expect(await browser.who()).toStrictEqual(json.sign_in);
      for (const answer of [{ headers }, await browser.send("GET", SIGN_IN), await browser.send("GET", KEYS)])
        expect(answer.headers.get("cache-control")).toBe("no-store");

      await browser.ok("PUT", ME, { mode: "monitor" });
      const kept = browser.copy();
      expect(await browser.ok("DELETE", SIGN_IN)).toStrictEqual({ ended: true });
      expect([browser.cookies.size, await kept.who()]).toStrictEqual([0, null]);
      expect(await refusal(kept.send("GET", KEYS))).toBe(ENDED);
      const { events } = await admin.ok("GET", `${TRAIL}?limit=3`);
      expect(events.map(({ action, actor, user, target }) => [action, actor, user, target])).toStrictEqual([
        ["sign-in.end", "dana", "dana", key_id],
        ["tenant.mode", "dana", null, id],
        ["sign-in.start", "dana", "dana", key_id],
      ]);
    });

    test("is refused to an agent's key, which is audited, and a cookie cannot renew itself", async () => {
      const { admin, runtime } = await newTenant();
      expect(await refusal(runtime.send("POST", SIGN_IN))).toMatch(/^403 This needs an approver or admin key/);
      const entry = await lastAudit(admin);
      expect(entry).toMatchObject({ action: "sign-in.start", refused: true, target: entry.key_id });
      expect(await refusal((await signedIn(admin)).send("POST", SIGN_IN))).toMatch(/^401 An API key is required/);
    });

    test("changes nothing without its own CSRF token, and shows nothing to another site", async () => {
      const { admin } = await newTenant();
      const [browser, other] = [await signedIn(admin), await signedIn(admin)];
      const tokenless = Object.assign(browser.copy(), { csrfToken: "" });
      expect(await tryRoutes(tokenless, ({ method }) => method !== "GET")).toStrictEqual([]);
      expect(await refusal(browser.send("DELETE", SIGN_IN, undefined, { "x-csrf-token": other.csrfToken }))).toBe(
        NO_TOKEN,
      );
      for (const site of ["cross-site", "same-site"]) {
        for (const [method, path] of [
          ["GET", SIGN_IN],
          ["GET", KEYS],
          ["DELETE", SIGN_IN],
        ]) {
          expect(await refusal(browser.send(method, path, undefined, { "sec-fetch-site": site }))).toBe(
            "403 A sign-in counts only on the console's own pages",
          );
        }
      }
      await tokenless.ok("GET", KEYS);
    });

    test("opens approvals only, if it is an approver's", async () => {
      const { admin, runtime } = await newTenant(policy);
      const browser = await signedIn(admin.as((await admin.issueKey("approver", { name: "dana" })).key));
      expect(await tryRoutes(browser)).toStrictEqual([
        `GET ${APPROVALS}`,
        `GET ${APPROVALS}/changes`,
        `GET ${APPROVALS}/{request_id}`,
        `GET ${APPROVALS}/{request_id}/wait`,
        `POST ${APPROVALS}/{request_id}/approve`,
        `POST ${APPROVALS}/{request_id}/deny`,
      ]);
      await approve(browser, await hold(runtime), "somebody else");
      expect(await lastAudit(admin)).toMatchObject({ action: "approval.approve", detail: "by dana" });
      expect(await browser.ok("DELETE", SIGN_IN)).toStrictEqual({ ended: true });
    });

    test("gives way to a key beside it, and never counts at the gateway or for the operator", async () => {
      const { admin, runtime } = await newTenant();
      const browser = await signedIn(admin);
      for (const headers of [{ "x-api-key": runtime.key }, { authorization: `Bearer ${runtime.key}` }])
        expect(await refusal(browser.send("GET", KEYS, undefined, headers))).toMatch(/scope is runtime$/);
      await browser.ok("GET", KEYS, undefined, { authorization: "Basic cHJveHk6cGFzcw==" });
      const headers = { cookie: browser.cookies.header, "x-csrf-token": browser.csrfToken, "x-agent-key": AGENT };
      expect(await knock(admin, headers)).toMatchObject({
        status: 401,
        text: expect.stringContaining("key is required"),
      });
      expect((await browser.send("GET", "/v1/admin/tenants")).status).toBe(401);
    });

    test("holds in its own tenant only, and a cookie that was changed is none", async () => {
      const [{ id, admin }, other] = await Promise.all([newTenant(), newTenant()]);
      const [browser, neighbour] = [await signedIn(admin), await signedIn(other.admin)];
      const [own, theirs] = [(await browser.who()).key_id, (await neighbour.who()).key_id];
      expect(await neighbour.ok("DELETE", `${SIGN_INS}/${own}`)).toStrictEqual({ ended: false });
      expect((await browser.ok("GET", SIGN_INS)).sign_ins).toMatchObject([{ key_id: own, browsers: 1 }]);
      const cookie = browser.cookies.get("headgate");
      const moved = cookie.replace(id, other.id);
      for (const changed of [moved, moved.replace(own, theirs), `${cookie}x`, "%", "//", "%00/%ff", "__proto__/a/b"]) {
        browser.cookies.set("headgate", changed);
        expect([await browser.who(), await refusal(browser.send("GET", ME))]).toStrictEqual([null, ENDED]);
      }
    });

    test("ends at once in every browser, by an admin's word or with its key, and a wait then shows nothing", async () => {
      const { admin, runtime } = await newTenant(policy);
      const { key, key_id } = await admin.issueKey("approver", { name: "dana" });
      for (const [session, path] of [SIGN_INS, KEYS].entries()) {
        const id = await hold(runtime, `${session}`);
        const [first, second] = [await signedIn(admin.as(key)), await signedIn(admin.as(key))];
        expect((await admin.ok("GET", SIGN_INS)).sign_ins).toMatchObject([{ key_id, role: "approver", browsers: 2 }]);
        const { latest } = await first.ok("GET", `${APPROVALS}/changes`);
        const waits = [`${id}/wait`, `changes?after=${latest}`].map((end) => first.send("GET", `${APPROVALS}/${end}`));
        await untilWaiting(admin, 2);
        await admin.ok("DELETE", `${path}/${key_id}`);
        expect(await refusal(second.send("GET", APPROVALS))).toBe(ENDED);
        await approve(admin, id);
        expect(await Promise.all(waits.map(refusal))).toStrictEqual([ENDED, ENDED]);
        expect((await admin.ok("GET", SIGN_INS)).sign_ins).toStrictEqual([]);
      }
    });

    test("that ends while a body is on its way changes nothing", async () => {
      const { admin } = await newTenant();
      const browser = await signedIn(admin);
      const headers = { cookie: browser.cookies.header, "x-csrf-token": browser.csrfToken, expect: "100-continue" };
      const slow = request(admin.url + ME, {
        method: "PUT",
        headers: { ...headers, "content-type": "application/json" },
      });
      const answered = once(slow, "response");
      await once(slow, "continue");
      await browser.who();
      await browser.ok("DELETE", SIGN_IN);
      slow.end(JSON.stringify({ mode: "monitor" }));
      const [response] = await answered;
      expect(`${response.statusCode} ${JSON.parse(await text(response)).detail}`).toBe(ENDED);
      expect((await admin.ok("GET", ME)).mode).toBe("enforce");
    });
  });
}
