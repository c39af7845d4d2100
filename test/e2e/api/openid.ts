import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startProvider } from "../../console/support/provider.ts";
import { approve, hold, holding, lastAudit } from "../support/approvals.ts";
import { Browser, CONSOLE, logIn } from "../support/browsers.ts";
import {
  APPROVALS,
  AUDIT,
  HISTORY,
  KEYS,
  MIB,
  OPENID,
  refusal,
  SIGN_IN_PROVIDER,
  SIGN_INS,
  TRAIL,
} from "../support/http.ts";
import { ENDED } from "./sign-ins.ts";

const NOT_BEGUN = "400 This browser began no sign-in at this address in the last 10 minutes. Sign in again.";
const FAILED = "401 Acme ID did not sign you in:";

export async function startCompanyProvider() {
  const people = {
    dana: { email: "dana@acme.example", groups: ["legal"] },
    omar: { email: "omar@acme.example", groups: ["legal", "security"] },
    max: { email: "max@acme.example", groups: ["Security"] },
    kim: { email: "kim@acme.example", name: "Kim", realm: { roles: "legal" } },
    unproven: { email: "dana@acme.example", email_verified: false, groups: ["legal"] },
  };
  return { people, ...(await startProvider(`${CONSOLE}/`, people)) };
}

export function describeOpenId(newTenant, providerOf, keyHostOf, dataDirOf) {
  async function withProvider(policy?: object) {
    const tenant = await newTenant(policy);
    const save = (changes = {}) => tenant.admin.send("PUT", SIGN_IN_PROVIDER, { ...providerOf().settings, ...changes });
    expect((await save()).status).toBe(200);
    const newBrowser = () => new Browser(tenant.admin.url);
    async function signedInAs(person: string) {
      const browser = newBrowser();
      expect((await browser.signInAs(tenant.id, person)).json).toHaveProperty("sign_in");
      return browser;
    }
    return { ...tenant, save, newBrowser, signedInAs };
  }

  describe("a sign-in through a provider", () => {
    test("has the role of the person's groups, and one with no role is refused and audited", async () => {
      const { id, admin, save, newBrowser, signedInAs } = await withProvider();
      const [dana, omar, unproven] = await Promise.all(["dana", "omar", "unproven"].map(signedInAs));
      expect(await Promise.all([dana, omar, unproven].map((each) => each.who()))).toMatchObject([
        { tenant_id: id, name: "dana@acme.example", role: "approver", via: "provider" },
        { name: "omar@acme.example", role: "admin" },
        { name: "unproven", role: "approver" },
      ]);
      expect([...dana.cookies.keys()]).toStrictEqual(["headgate"]);
      expect(await refusal(dana.send("GET", KEYS))).toBe("403 An approver's sign-in opens approvals only");
      expect((await omar.ok("GET", KEYS)).keys.map(({ scope }) => scope)).toStrictEqual(["admin", "runtime"]);

      const refused = (person) => refusal(newBrowser().signInAs(id, person));
      expect(await refused("nobody")).toBe(`${FAILED} access_denied: declined`);
      expect(await refused("kim")).toBe("403 Acme ID sent no 'groups' claim for kim@acme.example");
      expect(await refused("max")).toBe("403 max@acme.example is in no group that has a role in Headgate");
      expect(await lastAudit(admin)).toMatchObject({
        action: "sign-in.start",
        target: "max@acme.example",
        refused: true,
      });
      await save({ name_claim: "name", groups_claim: "realm.roles" });
      expect(await (await signedInAs("kim")).who()).toMatchObject({ name: "Kim", role: "approver" });
    });

    test("needs the browser that began it, with its state, nonce and PKCE verifier, and works once", async () => {
      const { id, newBrowser } = await withProvider();
      async function begin(change = {}) {
        const browser = newBrowser();
        const url = await browser.leaveForProvider(id);
        for (const [name, value] of Object.entries(change)) url.searchParams.set(name, value);
        return { browser, query: await logIn(url, "dana") };
      }
      const finish = ({ browser, query }) => refusal(browser.copy().comeBack(query));
      const [own, other, nonce, challenge] = await Promise.all(
        [{}, {}, { nonce: "another" }, { code_challenge: "a".repeat(43) }].map(begin),
      );
      expect(await finish({ ...own, browser: newBrowser() })).toBe(NOT_BEGUN);
      expect(await finish({ ...own, query: other.query })).toBe(
        `${FAILED} unexpected "state" response parameter value`,
      );
      expect(await finish(nonce)).toBe(`${FAILED} unexpected ID Token "nonce" claim value`);
      expect(await finish(challenge)).toBe(`${FAILED} invalid_grant: grant request is invalid`);

      const [payload, signature] = other.browser.cookies.get("headgate-oidc").split(".");
      const longer = { ...JSON.parse(Buffer.from(payload, "base64url").toString()), untilMs: 1e14 };
      other.browser.cookies.set(
        "headgate-oidc",
        `${Buffer.from(JSON.stringify(longer)).toString("base64url")}.${signature}`,
      );
      expect(await finish(other)).toBe(NOT_BEGUN);
      const elsewhere = { "sec-fetch-site": "cross-site" };
      expect((await own.browser.send("POST", `${OPENID}/finish`, { query: own.query }, elsewhere)).status).toBe(403);
      expect((await own.browser.copy().comeBack(own.query)).status).toBe(200);
      expect(await finish(own)).toBe(`${FAILED} invalid_grant: grant request is invalid`);
    });

    test("counts once in a quorum, and has in every browser the role that the provider gave last", async () => {
      const { id, admin, runtime, newBrowser, signedInAs } = await withProvider(holding({ min_approvals: 2 }));
      const { people } = providerOf();
      const request = await hold(runtime);
      people.lee = { email: "lee@acme.example", groups: ["security"] };
      const first = await signedInAs("lee");
      await approve(first, request, "somebody");
      people.lee = { email: "lee.park@acme.example", groups: ["legal"] };
      const second = await signedInAs("lee");
      expect((await approve(second, request, "another")).status).toBe("pending");
      expect((await approve(admin, request, "Lee@acme.example")).status).toBe("pending");
      expect((await approve(await signedInAs("dana"), request)).status).toBe("approved");

      expect((await first.send("GET", KEYS)).status).toBe(403);
      people.lee.groups = [];
      expect((await newBrowser().signInAs(id, "lee")).status).toBe(403);
      expect(await refusal(first.send("GET", APPROVALS))).toBe(ENDED);
    });

    test("ends by an admin's word or with a change of the provider, in that tenant only", async () => {
      const [{ id, admin, save, newBrowser, signedInAs }, other] = await Promise.all([withProvider(), withProvider()]);
      const [dana, omar, neighbour] = await Promise.all([
        signedInAs("dana"),
        signedInAs("omar"),
        other.signedInAs("dana"),
      ]);
      await omar.ok("DELETE", `${SIGN_INS}/${(await dana.who()).key_id}`);
      expect(await refusal(dana.send("GET", APPROVALS))).toBe(ENDED);

      const late = newBrowser();
      const query = await logIn(await late.leaveForProvider(id), "dana");
      await save({ admin_groups: [] });
      expect(await refusal(omar.send("GET", APPROVALS))).toBe(ENDED);
      expect(await refusal(late.comeBack(query))).toBe(
        "409 The sign-in provider has just been changed. Sign in again.",
      );
      const offered = async () => (await late.ok("GET", `${OPENID}?tenant_id=${id}`)).provider_name;
      expect(await offered()).toBe("Acme ID");
      await admin.ok("DELETE", SIGN_IN_PROVIDER);
      expect(await offered()).toBe(null);
      expect(await refusal(late.send("POST", `${OPENID}/start`, { tenant_id: id }))).toBe(
        `404 Tenant '${id}' has no sign-in provider`,
      );
      expect((await neighbour.who()).tenant_id).toBe(other.id);
    });
  });

  describe("a sign-in provider", () => {
    test("keeps its secret for its own issuer, and shows it nowhere, as no cookie is stored", async () => {
      const { id, admin, save, newBrowser, signedInAs } = await withProvider();
      expect((await save({ client_secret: "***" })).json.provider.client_secret).toBe("***");
      const cookie = decodeURIComponent((await signedInAs("dana")).cookies.get("headgate"));
      const paths = [SIGN_IN_PROVIDER, SIGN_INS, AUDIT, TRAIL, HISTORY];
      const shown = await Promise.all(paths.map((path) => admin.send("GET", path)));
      expect(shown.map(({ status }) => status)).toStrictEqual(paths.map(() => 200));
      const files = readdirSync(dataDirOf()).filter((name) => name.includes(".sqlite"));
      const places = [...shown.map(({ text }) => text), ...files.map((name) => readFileSync(join(dataDirOf(), name)))];
      expect(files).not.toHaveLength(0);
      for (const secret of [providerOf().settings.client_secret, cookie.split("/").at(-1)])
        expect(places.some((place) => place.includes(secret))).toBe(false);

      expect(await refusal(save({ client_secret: "***", issuer: keyHostOf().url }))).toBe(
        "422 body.client_secret: *** stands for no secret of this issuer: give the real value",
      );
      await save({ client_secret: "wrong" });
      expect(await refusal(newBrowser().signInAs(id, "dana"))).toMatch(`${FAILED} invalid_client`);
    });

    test("is called only where the operator allows, and one that cannot be used is not saved", async () => {
      const { id, admin, save, newBrowser } = await withProvider();
      const { url, pages, asked } = keyHostOf();
      // The same server under a name that is not allowed, so a request that got through would be seen.
      const forbidden = new URL(`${url.replace("127.0.0.1", "localhost")}/forbidden`);
      const notAllowed = `${forbidden.host} is not in the server's HEADGATE_ALLOWED_HOSTS`;
      const issuer = `${url}/${id}`;
      const saveWith = (...answer) => {
        pages.set(`/${id}/.well-known/openid-configuration`, answer);
        return save({ issuer });
      };
      const describing = (fields) => {
        const body = JSON.stringify({ issuer, authorization_endpoint: `${issuer}/auth`, ...fields });
        return saveWith(200, body, { "content-type": "application/json" });
      };
      const reason = async (saving) => (await refusal(saving)).replace(/^422 body.issuer: .*? cannot be used: /, "");
      expect(await reason(save({ issuer: forbidden.href }))).toBe(notAllowed);
      expect(await reason(saveWith(302, "", { location: forbidden.href }))).toBe("it answered with status 302");
      expect(await reason(saveWith(200, "a private page", { "content-type": "application/json" }))).toBe(
        'failed to parse "response" body as JSON',
      );
      expect(await reason(describing({ padding: " ".repeat(MIB) }))).toBe(`its answer is larger than ${MIB} bytes`);
      expect(await reason(describing({ issuer: url }))).toMatch(/issuer does not match/);
      expect(await reason(describing({ authorization_endpoint: "javascript:void 0" }))).toBe(
        "its authorization_endpoint is not an https URL",
      );
      expect(await reason(save({ admin_groups: [], approver_groups: [] }))).toMatch(
        /name a group for at least one role$/,
      );
      expect((await admin.ok("GET", SIGN_IN_PROVIDER)).provider.issuer).toBe(providerOf().issuer);

      await describing({ token_endpoint: forbidden.href });
      const browser = newBrowser();
      const state = (await browser.leaveForProvider(id)).searchParams.get("state");
      expect(await refusal(browser.comeBack(`?code=a&state=${state}`))).toBe(`${FAILED} ${notAllowed}`);
      expect(asked.filter((path) => path.startsWith(forbidden.pathname))).toStrictEqual([]);
    });
  });
}
