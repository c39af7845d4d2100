import { describe, expect, onTestFinished, test } from "vitest";
import { agentAt, startUpstreamHost } from "../../e2e/support/gateway.ts";
import { CHECK, REGISTRY, SINKS } from "../../e2e/support/http.ts";
import { startReceivers } from "../../e2e/support/receivers.ts";
import { AGENT, newSession } from "../../support/client.ts";
import { accessFaults, button, choose, field, MARKUP, press, region, type } from "../support/browser.ts";
import { startProvider } from "../support/provider.ts";

const PEOPLE = {
  sam: { email: "sam@acme.example", groups: ["staff", "cn=security,ou=groups"] },
  dana: { email: "dana@acme.example", groups: ["legal"] },
  lee: { email: "lee@acme.example", groups: ["staff"] },
};

const dialogOf = (page) => page.getByRole("dialog");
const alertOf = (page) => page.getByRole("alert").textContent();
const row = (page, text: string) => page.getByRole("row").filter({ hasText: text });
const sectionsOf = (page) => page.getByRole("navigation", { name: "Sections" }).getByRole("link").allTextContents();

async function fillIn(within, texts: Record<string, string>) {
  for (const [label, text] of Object.entries(texts)) await type(field(within, label), text);
}

async function submit(page, label: string) {
  await press(button(dialogOf(page), label));
  await dialogOf(page).waitFor({ state: "detached" });
}

async function started<Host extends { close(): unknown }>(starting: Promise<Host>) {
  const host = await starting;
  onTestFinished(async () => void (await host.close()));
  return host;
}

export function describeSettings({ newTenant, open }) {
  describe("settings", () => {
    test("an agent is registered, edited, disabled and deleted, and its calls follow", async () => {
      const { admin } = await newTenant();
      const action = (tool_name) => admin.action(newSession(), { agent_key: "bot", tool_name, user_role: "sales" });
      const page = await open(admin, "/settings");
      await press(button(page, "Register an agent"));
      await press(button(page, "Add a role"));
      const permissions = { "Further permissions": '{"team": 7}' };
      await fillIn(page, {
        "Agent id": "a bot",
        Name: MARKUP,
        Role: "sales",
        "Its tools": "crm_*, wiki_*",
        ...permissions,
      });
      await press(button(page, "Register"));
      expect(await alertOf(page)).toContain("agent_id: must be 1 to 128 letters");
      expect(await accessFaults(page)).toStrictEqual([]);
      await fillIn(page, { "Agent id": "bot" });
      await submit(page, "Register");
      await row(page, MARKUP).waitFor();
      expect([await action("crm_get"), await action("mail_send")]).toStrictEqual(["pass", "block"]);

      await press(button(page, "Edit bot"));
      await fillIn(dialogOf(page), { Tools: "wiki_*\nmail_*" });
      await submit(page, "Save agent");
      await press(button(page, "Disable bot"));
      await row(page, "Disabled").waitFor();
      expect((await admin.ok("GET", REGISTRY)).agents.bot).toMatchObject({
        name: MARKUP,
        status: "disabled",
        tools: ["wiki_*", "mail_*"],
        role_permissions: { sales: ["crm_*", "wiki_*"] },
        agent_permissions: { team: 7 },
      });

      await press(button(page, "Delete bot"));
      await submit(page, "Delete agent");
      expect(Object.keys((await admin.ok("GET", REGISTRY)).agents)).toStrictEqual([AGENT]);
    });

    test("a key is shown once, and works until it is revoked", async () => {
      const { admin } = await newTenant();
      const page = await open(admin, "/settings/keys");
      await press(button(page, "Issue a key"));
      await fillIn(page, { Name: MARKUP });
      await choose(field(page, "Agent"), AGENT);
      await press(button(page, "Issue"));
      const key = await dialogOf(page).locator("pre").textContent();
      const call = { agent_key: AGENT, session_id: newSession(), tool_name: "notes_read" };
      const status = async () => (await admin.as(key).send("POST", CHECK, call)).status;
      expect(await status()).toBe(200);
      await submit(page, "I have copied it");
      expect(await row(page, MARKUP).textContent()).toContain(`Runtime${AGENT}`);
      expect(await page.content()).not.toContain(key);
      expect(await accessFaults(page)).toStrictEqual([]);

      await press(button(page, `Revoke ${MARKUP}`));
      expect(await status()).toBe(200);
      await submit(page, "Revoke key");
      expect(await row(page, MARKUP).textContent()).toContain("Revoked");
      expect(await status()).toBe(401);
    });

    test("an upstream serves at the address shown, and an edit keeps its secrets or asks for them", async () => {
      const { admin, runtime } = await newTenant();
      const upstream = (await started(startUpstreamHost())).serve();
      const page = await open(admin, "/settings/upstreams");
      await press(button(page, "Add an upstream"));
      await press(button(page, "Add a header"));
      const url = `${upstream.url}?token=in-the-query`;
      await fillIn(page, { Route: "crm", "Server URL": url, Header: "X-Token", Value: "in-a-header" });
      await submit(page, "Save upstream");
      await row(page, `${admin.url}/gateway/crm/mcp`).waitFor();

      await press(button(page, "Edit crm"));
      expect(await page.content()).not.toMatch(/in-the-query|in-a-header/);
      await fillIn(page, { "Server URL": `${upstream.url}/other`, "Timeout in seconds": "30" });
      await press(button(page, "Save upstream"));
      expect(await alertOf(page)).toContain("headers.X-Token: *** stands for no secret of this URL");
      expect(await accessFaults(page)).toStrictEqual([]);
      await fillIn(page, { "Server URL": `${upstream.url}?***` });
      await submit(page, "Save upstream");

      await press(button(page, "Add an upstream"));
      await fillIn(page, { Route: "crm", "Server URL": upstream.url });
      await press(button(page, "Save upstream"));
      expect(await alertOf(page)).toContain("The route 'crm' is taken");
      await submit(page, "Cancel");

      const agent = await agentAt(runtime, runtime.key, { route: "crm", headers: { "x-agent-key": AGENT } });
      await agent.use("notes_read");
      expect(upstream.calls).toStrictEqual([["notes_read", {}]]);
      expect(upstream.requests.at(-1)).toMatchObject({
        url: expect.stringContaining("?token=in-the-query"),
        headers: { "x-token": "in-a-header" },
      });

      await press(button(page, "Delete crm"));
      await submit(page, "Delete upstream");
      await page.getByText("No upstreams yet").waitFor();
    });

    test("a sink is added, tested and edited, and its dead letter is sent again", async () => {
      const { admin } = await newTenant();
      const receiver = (await started(startReceivers())).add(({ kind }) => (kind === "call" ? [422, MARKUP] : null));
      const { url, secret } = receiver.settings;
      const page = await open(admin, "/settings/sinks");
      await press(button(page, "Add a sink"));
      await choose(field(page, "Type"), "Webhook");
      await fillIn(page, { "Sink id": "hook", URL: url, "Signing secret": secret });
      await submit(page, "Add sink");
      await press(button(page, "Send a test event"));
      await page.getByText("The test event was delivered").waitFor();
      expect(receiver.events.filter(({ kind }) => kind === "test")).toHaveLength(1);

      await admin.check(newSession(), { tool_name: MARKUP });
      await press(button(page, "Edit the filter"));
      await press(field(page, "Calls"), "Space");
      await submit(page, "Save filter");
      await press(button(page, "Edit the destination"));
      await press(button(page, "Save sink"));
      const missing = dialogOf(page).locator("input:invalid");
      expect(await missing.evaluateAll((all) => all.map(({ name }) => name))).toStrictEqual(["url", "secret"]);
      await fillIn(page, { URL: url, "Signing secret": secret });
      await submit(page, "Save sink");
      expect((await admin.ok("GET", `${SINKS}/hook`)).sink.filter).toStrictEqual({ kinds: ["call"] });

      await row(page, MARKUP).waitFor();
      expect(await accessFaults(page)).toStrictEqual([]);
      receiver.answer = () => null;
      await press(button(page, "Resend all"));
      await expect.poll(() => receiver.events.at(-1).tool).toBe(MARKUP);

      await press(button(page, "Delete"));
      await submit(page, "Delete sink");
      await page.getByText("No sinks yet").waitFor();
    });

    test("people sign in through the provider that an admin saved, and their groups give their role", async () => {
      const { id, admin } = await newTenant();
      const page = await open(admin, "/settings/sign-in");
      const addresses = region(page, "Single sign-on").locator("pre");
      // On another site than the console, as a real one is, so that the cookies' SameSite counts.
      const provider = await started(startProvider(await addresses.textContent(), PEOPLE, { hostname: "localhost" }));
      const { name, issuer, client_id, client_secret } = provider.settings;
      await fillIn(page, {
        Name: name,
        Issuer: issuer,
        "Client id": client_id,
        "Client secret": client_secret,
        "Admin groups": "cn=security,ou=groups",
      });
      await press(button(page, "Save provider"));
      await page.getByText("The provider is saved").waitFor();
      expect(await addresses.last().textContent()).toBe(`${admin.url}/#/?tenant=${id}`);

      // The secret is not typed again, and the sign-ins below need it.
      await page.reload();
      await fillIn(page, { "Approver groups": "legal" });
      await press(button(page, "Save provider"));
      await page.getByText("The provider is saved").waitFor();

      async function signIn(person: string) {
        const tab = await open(admin.as(undefined), `/settings/sign-in?tenant=${id}`, { alsoTo: [issuer] });
        await press(button(tab, "Continue with Acme ID"));
        await fillIn(tab, { Person: person });
        await press(button(tab, "Log in"));
        return tab;
      }

      const lee = await signIn("lee");
      expect(await alertOf(lee)).toBe("lee@acme.example is in no group that has a role in Headgate");
      expect(await lee.locator("h1").textContent()).toBe("Sign in to Headgate");

      const dana = await signIn("dana");
      await dana.getByRole("heading", { level: 1, name: "Approvals" }).waitFor();
      expect(await sectionsOf(dana)).toStrictEqual(["Approvals"]);
      expect(await dana.evaluate("fetch('v1/tenant/me/keys').then(({ status }) => status)")).toBe(403);

      const sam = await signIn("sam");
      await row(sam, "sam@acme.example").waitFor();
      expect(await sectionsOf(sam)).toStrictEqual([
        "Overview",
        "Decisions",
        "Approvals",
        "Policy",
        "Mandates",
        "Settings",
      ]);
      expect(sam.url()).toBe(`${admin.url}/#/settings/sign-in?tenant=${id}`);

      await press(button(sam, "Sign out dana@acme.example"));
      await submit(sam, "End sign-in");
      expect(await accessFaults(sam)).toStrictEqual([]);
      await dana.reload();
      await button(dana, "Continue with Acme ID").waitFor();
    });
  });
}
