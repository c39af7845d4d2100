import { readFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { flowResult } from "../../support/client.ts";
import { mailOut, policy, publish, readContract, readCustomer, textWithSsn } from "../../support/story.ts";
import { accessFaults, button, choose, field, link, MARKUP, press, region, type } from "../support/browser.ts";

const AUDIT = "/v1/tenant/me/audit";
const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";

const toolsIn = (page) => page.locator("tbody button").allTextContents();
const linesOf = async (items) => (await items.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());

export function describeDecisions({ newTenant, open }) {
  describe("the decisions feed", () => {
    test("follows calls, holds still while paused, and filters, explains, exports and verifies them", async () => {
      const { admin, runtime } = await newTenant(policy);
      const page = await open(admin, "/decisions");
      await page.getByText("No calls yet").waitFor();
      await runtime.check(MARKUP, readCustomer);
      await runtime.check("other", { tool_name: MARKUP });
      await expect.poll(() => toolsIn(page)).toStrictEqual([MARKUP, "crm_get_account"]);

      await press(button(page, "Pause"));
      const call = { agent_key: "test-agent", session_id: MARKUP, ...mailOut };
      const held = await runtime.ok("POST", "/v1/shield/tool/check", call, {
        traceparent: `00-${TRACE}-00f067aa0ba902b7-01`,
      });
      await button(page, "Show 1 new").waitFor();
      expect(await toolsIn(page)).toStrictEqual([MARKUP, "crm_get_account"]);
      await press(button(page, "Show 1 new"));
      await expect.poll(() => toolsIn(page)).toStrictEqual(["mail_send", MARKUP, "crm_get_account"]);
      expect(await accessFaults(page)).toStrictEqual([]);

      await type(field(page, "Session"), MARKUP);
      await page.keyboard.press("Enter");
      await expect.poll(() => toolsIn(page)).toStrictEqual(["mail_send", "crm_get_account"]);
      await choose(field(page, "Action"), "Held");
      await expect.poll(() => toolsIn(page)).toStrictEqual(["mail_send"]);

      const { events } = await admin.ok("GET", `${AUDIT}?action=require_approval`);
      const dialog = page.getByRole("dialog");
      await press(button(page, "mail_send"));
      const details = await dialog.innerText();
      for (const fact of [events[0].message, events[0].decision_hash, TRACE, "Version 1", "crm_get_account"])
        expect(details).toContain(fact);
      const { request_id } = flowResult(held).details;
      expect(await link(dialog, "Open the request").getAttribute("href")).toBe(`#/approvals/${request_id}`);
      expect(await accessFaults(page)).toStrictEqual([]);
      await page.keyboard.press("Escape");

      await press(button(page, "Export"));
      await choose(field(dialog, "Format"), "JSON Lines, with each event exactly");
      expect(await accessFaults(page)).toStrictEqual([]);
      const [download] = await Promise.all([page.waitForEvent("download"), press(button(dialog, "Download"))]);
      expect(JSON.parse(await readFile(await download.path(), "utf8"))).toStrictEqual(events[0]);

      await press(button(page, "Verify the chain"));
      await dialog.getByText("The chain is intact.").waitFor();
      expect(await accessFaults(page)).toStrictEqual([]);
      await page.keyboard.press("Escape");

      const [since, until] = [events[0].at, new Date(Date.now() + 3_600_000).toISOString()];
      await page.goto(`${admin.url}/#/decisions?${new URLSearchParams({ request_id, since, until })}`);
      await expect.poll(() => linesOf(page.locator("tbody td:nth-child(2)"))).toStrictEqual(["Requested", "Held"]);
    });

    test("misses and repeats nothing through an outage and a burst, back to the oldest call", async () => {
      const { admin, runtime } = await newTenant();
      const burst = (name: string, length: number) =>
        Promise.all(Array.from({ length }, (_, at) => runtime.check("burst", { tool_name: `${name}_${at}` })));
      await burst("early", 100);
      const page = await open(admin, "/decisions");
      await expect.poll(() => toolsIn(page)).toHaveLength(100);
      await page.keyboard.press("PageDown");
      await page.getByText("while you read").waitFor();
      await burst("next", 60);
      await button(page, "Show 60 new").waitFor();
      expect(await toolsIn(page)).toHaveLength(100);
      await page.keyboard.press("Home");
      await expect.poll(async () => (await toolsIn(page)).length).toBe(160);
      await page.route("**/audit/follow?*", (route) =>
        route.fulfill({ status: 429, json: { detail: "Too many followers" } }),
      );
      await burst("wake", 1);
      await page.getByText("Too many followers").waitFor();
      await burst("late", 60);
      await page.unrouteAll();
      await page.getByText("Too many followers").waitFor({ state: "detached" });
      // The first page has made room, and is fetched again by a follower's cursor.
      await expect.poll(async () => (await toolsIn(page)).length).toBe(121);

      await press(button(page, "Skip the rows"));
      await press(button(page, "Load older"));
      const { events } = await admin.ok("GET", `${AUDIT}?kind=call&limit=1000`);
      await expect.poll(() => toolsIn(page)).toStrictEqual(events.map(({ tool }) => tool));
    });
  });

  describe("the session page", () => {
    test("draws what was read and what it stopped, live, and dismisses a finding and clears the session", async () => {
      const { admin, runtime } = await newTenant(policy);
      const [session, notes] = [`a/b?${MARKUP}`, { tool_name: MARKUP }];
      for (const call of [readContract, readContract, publish]) await runtime.check(session, call);
      const page = await open(admin, `/decisions/session?${new URLSearchParams({ id: session })}`);
      const column = (name: string) => region(page, "Lineage").getByRole("list", { name, exact: true });
      const reads = async () => (await linesOf(column("What was read").getByRole("button"))).sort();
      const rows = region(page, "Timeline").getByRole("listitem");
      const timeline = async () => (await linesOf(rows)).map((line) => line.replace(/ \d\d:\d\d:\d\d/, ""));
      expect(await timeline()).toStrictEqual([
        "github_create_repo Blocked never-publish",
        "drive_read_file ×2 Allowed",
      ]);

      await runtime.output(session, textWithSsn, notes);
      await runtime.output(session, textWithSsn, notes);
      await runtime.check(session, mailOut);
      await expect
        .poll(async () => (await linesOf(column("What it stopped or flagged").getByRole("button"))).sort())
        .toStrictEqual(["github_create_repo Blocked public", "mail_send Blocked external"]);
      expect(await reads()).toStrictEqual([`${MARKUP} ×2 PII SSN`, "drive_read_file ×2 confidential"]);
      const description = "Set off by drive_read_file (1 call). Fired on github_create_repo (1 blocked).";
      const rule = button(column("Rule"), /^never-publish/);
      expect(await page.locator(`[id="${await rule.getAttribute("aria-describedby")}"]`).textContent()).toBe(
        description,
      );

      await press(rule);
      await expect.poll(timeline).toStrictEqual(["github_create_repo Blocked never-publish"]);
      expect(await accessFaults(page)).toStrictEqual([]);
      await page.keyboard.press("Escape");
      await press(field(page, "Only stopped"), "Space");
      await expect
        .poll(timeline)
        .toStrictEqual(["mail_send Blocked regulated", "github_create_repo Blocked never-publish"]);
      const dialog = page.getByRole("dialog");
      await press(rows.getByRole("button").first());
      await dialog.getByText("blocked by rule 'regulated'").waitFor();
      await page.keyboard.press("Escape");

      await press(button(page, "Dismiss a finding"));
      await press(field(dialog, "PII"), "Space");
      await type(field(dialog, "How many were false"), "2");
      await type(field(dialog, "Reason"), "A part number");
      expect(await accessFaults(page)).toStrictEqual([]);
      await press(button(dialog, "Dismiss it"));
      await expect.poll(reads).toContain(`${MARKUP} restricted PII SSN Finding dismissed`);
      expect(await admin.records(session)).toMatchObject([{ tags: [] }, { tags: ["PII"], repeats: 2 }]);

      await press(button(page, "Clear the session"));
      expect(await dialog.innerText()).toContain("The principal keeps its reads");
      expect(await accessFaults(page)).toStrictEqual([]);
      await press(button(dialog, "Clear it"));
      await expect
        .poll(reads)
        .toStrictEqual([`${MARKUP} restricted PII SSN Cleared`, "drive_read_file confidential Cleared"]);
      expect(await runtime.action(session, publish)).toBe("pass");
    });

    test("is reached from the feed whatever the session's id, and says which ids a browser cannot ask about", async () => {
      const { admin, runtime } = await newTenant(policy);
      const ids = [" 100% a+b&id=c#d\\e ", "%2e%2e/../x\n", "é".repeat(512)];
      for (const id of [...ids, ".."]) await runtime.check(id, readContract);
      const page = await open(admin, "/decisions");
      const [dots, ...others] = await page.locator("tbody a").evaluateAll((links) => links.map(({ href }) => href));
      expect(others).toHaveLength(ids.length);
      for (const address of others) {
        await page.goto(dots);
        await page.getByText("This session cannot be drawn or cleared here").waitFor();
        await page.goto(address);
        await button(region(page, "Lineage"), /^drive_read_file/).waitFor();
        expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(page.viewportSize().width);
      }
      await page.goto(dots);
      await page.getByText("This session cannot be drawn or cleared here").waitFor();
      await press(link(page, "All events"));
      await expect.poll(() => toolsIn(page)).toStrictEqual(["drive_read_file"]);
    });
  });
}
