import { exec } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { search } from "../../e2e/api/audit.ts";
import { hold } from "../../e2e/support/approvals.ts";
import { KEYS, POLICY, REGISTRY } from "../../e2e/support/http.ts";
import { AGENT } from "../../support/client.ts";
import { policy, publish, readContract } from "../../support/story.ts";
import { accessFaults, button, field, link, MARKUP, press, region, type } from "../support/browser.ts";

const STEPS = ["Register an agent", "Save a policy", "Make a call"];

const stepsDone = (page) =>
  Promise.all(STEPS.map((step) => region(page, step).getByText("Done", { exact: true }).isVisible()));
const totals = (page) => page.getByRole("list", { name: "Totals" }).getByRole("link");
const rowsOf = (page, title: string) =>
  region(page, title)
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map(({ cells }) => [...cells].map(({ textContent }) => textContent)));

/** What the API finds under the filter that a link to the feed carries. */
async function foundBehind(admin, address: string) {
  const filter = Object.fromEntries(new URLSearchParams(address.split("#/decisions?")[1]));
  return (await search(admin, filter)).events.map(({ action }) => action);
}

/** So that no midnight falls within a test. */
function zoneNearNoon(): string {
  const hoursPast = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursPast < 0 ? "" : "+"}${hoursPast}`;
}

export function describeOverview({ newTenant, open }) {
  describe("the overview", () => {
    test("leads a new tenant to its first decision, and then shows it", async () => {
      const { admin } = await newTenant();
      await admin.ok("DELETE", `${REGISTRY}/${AGENT}`);
      const page = await open(admin, "/");
      await type(field(page, "Agent id"), "my bot");
      await press(button(page, "Register the agent"));
      await page.getByText("agent_id: must be 1 to 128").waitFor();
      expect([await stepsDone(page), await accessFaults(page)]).toStrictEqual([[false, false, false], []]);

      await type(field(page, "Agent id"), "__proto__");
      await press(button(page, "Register the agent"));
      await expect.poll(() => stepsDone(page)).toStrictEqual([true, false, false]);
      await press(button(page, "Save the starter policy"));
      await expect.poll(() => stepsDone(page)).toStrictEqual([true, true, false]);
      expect(await admin.ok("GET", POLICY)).toMatchObject({ version: 1, policy: { mode: "monitor" } });

      const tool = `it's $(echo) ${MARKUP}`;
      await type(field(page, "Tool"), tool);
      await press(button(page, "Issue a runtime key"));
      const key = await region(page, "The new key").locator("pre").textContent();
      expect((await admin.ok("GET", KEYS)).keys).toContainEqual(
        expect.objectContaining({ scope: "runtime", agent_id: "__proto__" }),
      );
      await press(button(page, "Send a test call"));
      await page.getByText("The call was allowed.").waitFor();
      await expect.poll(() => stepsDone(page)).toStrictEqual([true, true, true]);
      const command = await page.locator("pre", { hasText: "curl" }).textContent();
      expect([command.includes(key), await accessFaults(page)]).toStrictEqual([true, []]);
      await promisify(exec)(command, { env: { PATH: process.env.PATH } });
      const call = { action: "allow", agent: "__proto__", tool };
      expect((await search(admin, { kind: "call" })).events).toMatchObject([call, call]);

      await press(button(page, "Show the overview"));
      await page.getByText("The policy is in monitor mode").waitFor();
      await press(link(page, "1 h"));
      await expect.poll(() => rowsOf(page, "Tools that no app matches")).toStrictEqual([[tool, "2"]]);
      expect(await page.content()).not.toContain(key);
    });

    test("counts the range's calls, and each figure leads to the calls behind it", async () => {
      const { admin, runtime } = await newTenant(policy);
      for (const call of [readContract, publish, publish]) await runtime.check("leak", call);
      await hold(runtime, "mail");
      const stranger = MARKUP.padEnd(256, "x");
      await runtime.check("s", { tool_name: "calc", route: "maths", agent_key: stranger });
      const page = await open(admin, "/?range=7d");

      expect(await totals(page).allTextContents()).toStrictEqual([
        ...["Calls 6 last 7 days", "Allowed 2 33.3%", "Monitored 0 0%"],
        ...["Warned 0 0%", "Held 1 16.7%", "Blocked 3 50%"],
      ]);
      expect(await rowsOf(page, "Top rules")).toStrictEqual([
        ["never-publish", "2", "0", "2"],
        ["customers", "1", "1", "0"],
      ]);
      expect(await rowsOf(page, "Top agents")).toStrictEqual([
        [AGENT, "5", "1", "2"],
        [stranger, "1", "0", "1"],
      ]);
      expect(await rowsOf(page, "Tools that no app matches")).toStrictEqual([["calcon the route maths", "1"]]);
      const behind = (target) => target.getAttribute("href").then((href) => foundBehind(admin, href));
      expect(await behind(totals(page).last())).toStrictEqual(["block", "block", "block"]);
      expect(await behind(link(region(page, "Top agents"), "1 held"))).toStrictEqual(["require_approval"]);
      expect(await link(page, "Review").getAttribute("href")).toBe("#/approvals");
      await region(page, "Health and lag").getByText("Deciding").waitFor();
      expect([await page.getByText("enforced.").count(), await accessFaults(page)]).toStrictEqual([0, []]);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(page.viewportSize().width);
    });

    test("has a chart that is read by keyboard, and refreshes by itself", async () => {
      const { admin, runtime } = await newTenant(policy);
      for (const call of [readContract, publish]) await runtime.check("leak", call);
      const page = await open(admin, "/?range=30d&hide=allow", { timezoneId: zoneNearNoon() });
      await page.clock.install();
      await page.reload();
      const chart = page.getByRole("slider");
      const bar = () => chart.getAttribute("aria-valuetext");
      await press(chart, "Home");
      expect(await bar()).toMatch(/: none$/);
      await press(chart, "End");
      expect(await bar()).toMatch(/: 1 blocked$/);
      await press(button(page, "Allowed"));
      await expect.poll(bar).toMatch(/: 1 allowed, 1 blocked$/);
      expect(new URL(page.url()).hash).toBe("#/?range=30d");

      await admin.ok("PUT", "/v1/tenant/me", { mode: "monitor" });
      await runtime.check("leak", publish);
      await page.clock.fastForward(10_000);
      await page.getByText("Nothing is enforced.").waitFor();
      await expect.poll(bar).toMatch(/: 1 allowed, 1 monitored, 1 blocked$/);
      await press(button(page, "Table"));
      expect(await rowsOf(page, "Decisions over time")).toStrictEqual([[expect.any(String), "1", "1", "0", "0", "1"]]);
      await press(button(page, "Chart"));
      await press(chart);
      await page.waitForURL(/#\/decisions\?/);
      expect(await foundBehind(admin, page.url())).toStrictEqual(["monitor", "block", "allow"]);
    });

    test("points out a policy that fails open and agents that report no outputs, until each is mended", async () => {
      const { admin, runtime } = await newTenant({ ...policy, fail_closed: false });
      await runtime.check("s", readContract);
      const page = await open(admin, "/");
      const notices = [
        page.getByText("The policy fails open."),
        page.getByText("1 agent has never reported an output"),
      ];
      for (const notice of notices) await notice.waitFor();
      await page.getByText(`${AGENT}. The policy needs outputs for rules on tags`).waitFor();
      expect(await accessFaults(page)).toStrictEqual([]);

      await admin.savePolicy({ ...policy, fail_closed: true });
      await runtime.output("s", "Nothing of note", readContract);
      await page.route("**/tenant/me/status", async (route) => {
        const status = await (await route.fetch()).json();
        await route.fulfill({ json: { ...status, decider: { ...status.decider, status: "down" } } });
      });
      await page.reload();
      await page.getByText("Those that the policy concerns are blocked").waitFor();
      expect(await Promise.all(notices.map((notice) => notice.count()))).toStrictEqual([0, 0]);
    });

    test("takes no tenant for new because its range is quiet", async () => {
      const { admin, runtime } = await newTenant();
      await runtime.check("s", readContract);
      const page = await open(admin, "/");
      await page.route("**/audit/summary?*", (route) =>
        route.continue({ url: `${route.request().url().split("?")[0]}?since=0&until=3600` }),
      );
      await press(link(page, "1 h"));
      await page.getByText("No calls in the last hour").waitFor();
      await page.getByText("No policy is saved.").waitFor();
      expect(await region(page, STEPS[0]).count()).toBe(0);
    });
  });
}
