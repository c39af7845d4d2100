import { readFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { approve, hold, holding, mailBody, requestIdOf } from "../../e2e/support/approvals.ts";
import { APPROVALS, CHECK } from "../../e2e/support/http.ts";
import { mailIn, mailOut, policy, publish, readContract, readCustomer } from "../../support/story.ts";
import { accessFaults, button, field, link, MARKUP, PHONE, press, region, type } from "../support/browser.ts";

const inbox = (page) => page.getByRole("list", { name: "Requests" }).getByRole("link");
const shows = (within, text: string) => within.getByText(text).first().waitFor();
const requestOf = async (admin, id: string) => (await admin.ok("GET", `${APPROVALS}/${id}`)).request;

async function argumentsOn(page) {
  await region(page, "Arguments").waitFor();
  const rowsOf = (names) => names.map((name) => [name.textContent, name.nextSibling.textContent]);
  return Object.fromEntries(await region(page, "Arguments").locator("dt").evaluateAll(rowsOf));
}

async function vote(page, verb: string, reason: string) {
  await type(field(page, "Reason"), reason);
  await press(button(page, verb));
}

export function describeApprovals({ newTenant, open }) {
  describe("approvals", () => {
    test("the walkthrough: a block is explained, and a held mail is approved and goes out once", async () => {
      const { admin, runtime } = await newTenant(policy);
      const page = await open(admin, "/decisions");
      const actions = [];
      for (const call of [publish, readContract, publish]) actions.push(await runtime.action("walk", call));
      expect(actions).toStrictEqual(["pass", "pass", "block"]);
      await shows(page.getByRole("row").filter({ hasText: "github_create_repo" }), "never-publish");

      await press(link(page, "Approvals"));
      await shows(page, "Nothing waits for approval");
      const id = await hold(runtime, "mail");
      expect(await runtime.action("mail", mailIn)).toBe("pass");
      await link(page, /^Approvals 1 pending$/).waitFor();
      await inbox(page).waitFor();
      expect(await accessFaults(page)).toStrictEqual([]);

      await press(inbox(page));
      expect(await argumentsOn(page)).toStrictEqual(mailOut.tool_params);
      await shows(region(page, "Destination"), "globex.example");
      await shows(region(page, "Why it is held"), "customers");
      await shows(page.getByRole("list", { name: "Lineage" }), "crm_get_account");
      expect([await page.getByText("Look closely").count(), await accessFaults(page)]).toStrictEqual([0, []]);

      const waiting = runtime.ok("GET", `${APPROVALS}/${id}/wait`);
      await type(field(page, "Your name"), "Dana");
      await vote(page, "Approve", "Agreed with the customer");
      const { approval_grant, request } = await waiting;
      expect(request.approvals).toMatchObject([{ approver: "Dana", reason: "Agreed with the customer" }]);
      expect(await runtime.action("mail", mailOut, { approval_grant })).toBe("pass");
      await shows(page, "The call went through");
      expect(await runtime.action("mail", mailOut, { approval_grant })).toBe("block");
    });

    test("on a phone, a link leads through sign-in to the request, whose quorum fills live", async () => {
      const { id: tenant, admin, runtime } = await newTenant(holding({ min_approvals: 3 }));
      const { key } = await admin.issueKey("approver", { name: "omar" });
      const id = await hold(runtime);
      const page = await open(admin.as(undefined), `/approvals/${id}?tenant=${tenant}`, PHONE);
      await type(field(page, "API key"), key);
      await press(button(page, "Sign in"));
      await shows(page, "0 of 3 approvals");
      await press(button(page, "Approve"));
      await vote(page, "Approve", "Fine by me");
      await shows(page, "Your approval counts: 1 of 3");
      await button(page, "Approve").waitFor({ state: "detached" });

      await approve(admin, id, "lee");
      await shows(region(page, "Decision"), "2 of 3 approvals");
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.viewport.width);
      expect(await accessFaults(page)).toStrictEqual([]);
      await vote(page, "Deny", "Wrong address after all");
      await shows(page, "The call will not go through.");
      expect(await requestOf(admin, id)).toMatchObject({
        status: "denied",
        approvals: [{ approver: "omar", reason: "Fine by me" }, { approver: "lee" }],
        denied_by: "omar",
        decision_reason: "Wrong address after all",
      });
    });

    test("markup shows as text, and padding, invisible characters and look-alike hosts are made visible", async () => {
      const { admin, runtime } = await newTenant(policy);
      await runtime.check("s", readCustomer);
      const body = `Hi\u200b${"\n".repeat(90)}P.S.\u{e006f}\u{e006b}`;
      const params = JSON.stringify({ [MARKUP]: MARKUP, body, to: "ann@acrne.example" });
      const json = params.replace('"to"', '"id":9007199254740993,"to"');
      const id = requestIdOf(await runtime.ok("POST", CHECK, mailBody(json, { tool_name: `mail_${MARKUP}` })));

      const page = await open(admin, "/approvals");
      await press(inbox(page).filter({ hasText: `mail_${MARKUP}` }));
      expect(await argumentsOn(page)).toStrictEqual({
        [`[${JSON.stringify(MARKUP)}]`]: MARKUP,
        body: "Hi\\u200b90 line breaksP.S.2 invisible characters, spelling: ok",
        id: "9007199254740993",
        to: "ann@acrne.example",
      });
      expect(await page.locator("h1").textContent()).toBe(`mail_${MARKUP}Pending`);
      expect(await page.locator("main img").count()).toBe(0);
      await shows(region(page, "Destination"), "It looks like acme.example, and is another domain.");
      expect(await page.getByRole("list", { name: "Warnings" }).getByRole("listitem").allTextContents()).toStrictEqual([
        "1 host could be taken for another.",
        "The arguments have invisible characters in 2 places.",
        "The arguments have padding in 1 place, which can push text out of sight.",
      ]);
      expect(await accessFaults(page)).toStrictEqual([]);

      const [saved] = await Promise.all([page.waitForEvent("download"), press(button(page, "Save as JSON"))]);
      const { tool_params_json } = await admin.ok("GET", `${APPROVALS}/${id}`);
      expect(await readFile(await saved.path(), "utf8")).toBe(tool_params_json);
    });

    test("a vote that changes nothing says so, and what was typed stays", async () => {
      const { admin, runtime } = await newTenant(holding({ min_approvals: 2 }));
      const id = await hold(runtime);
      await approve(admin, id, "dana");
      const page = await open(admin, `/approvals/${id}`);
      await type(field(page, "Your name"), " DANA");
      await vote(page, "Approve", "Again");
      await shows(page.getByRole("alert"), `Your vote does not count. This person has already approved ${id}.`);
      await field(page, "Your name").fill("Omar");
      await press(button(page, "Approve"));
      await shows(page.getByRole("alert"), "as dana, and each approval needs a key of its own.");
      await shows(region(page, "Decision"), "1 of 2 approvals");
      expect(await field(page, "Reason").inputValue()).toBe("Again");
    });
  });
}
