import { readFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { POLICY } from "../../e2e/support/http.ts";
import { FLOW } from "../../support/client.ts";
import { policy, publish, readContract } from "../../support/story.ts";
import { accessFaults, button, field, link, MARKUP, press, region, type } from "../support/browser.ts";

const editor = (page) => page.getByRole("textbox", { name: "The draft, as YAML" });
const dialog = (page) => page.getByRole("dialog");
const shows = (within, text: string | RegExp) => within.getByText(text).first().waitFor();
const changedLines = async (within, tag: "ins" | "del") =>
  (await within.locator(tag).allTextContents()).map((line) => line.trim());

async function confirm(page, label: string) {
  await press(button(dialog(page), label));
  await dialog(page).waitFor({ state: "detached" });
}

export function describePolicy({ newTenant, open }) {
  describe("the policy's page", () => {
    test("points out a policy that fails open, and makes it fail closed", async () => {
      const { admin } = await newTenant({ ...policy, fail_closed: false, session_ttl_seconds: 600 });
      const page = await open(admin, "/policy");
      await shows(page, "This policy fails open.");
      expect(await accessFaults(page)).toStrictEqual([]);
      await press(button(page, "Fail closed"));
      expect(await changedLines(dialog(page), "del")).toStrictEqual(["fail_closed: false"]);
      await confirm(page, "Save");
      await page.getByText("This policy fails open.").waitFor({ state: "detached" });
      expect((await admin.ok("GET", POLICY)).policy).toMatchObject({ fail_closed: true, session_ttl_seconds: 600 });

      await press(editor(page), "ControlOrMeta+End");
      await page.keyboard.insertText("  - id: x\n    after: anything\n    destination:\n      tools: a_*, b_*");
      await shows(page, /rules\[x\].destination.tools\[0\]: 'a_\*, b_\*' is read as one name/);
    });

    test("edits, replays, saves and rolls back, and real calls follow", async () => {
      const { admin, runtime } = await newTenant({ ...policy, rules: [] });
      await runtime.check(MARKUP, { tool_name: `drive_${MARKUP}` });
      expect(await runtime.action(MARKUP, publish)).toBe("pass");
      const page = await open(admin, "/policy");
      const { keyboard } = page;

      await press(editor(page), "ControlOrMeta+End");
      await keyboard.insertText("rules:\n  - id: stay\n    destination: {exposure: public}\n    source: {apps: drve}");
      await press(button(page, /^Line \d+ rules\[stay\].source.apps\[0\]: unknown app 'drve'/));
      expect(await page.evaluate("getSelection().toString()")).toBe("drve");
      await keyboard.type("dr");
      await page.getByRole("option", { name: /^drive/ }).waitFor();
      await keyboard.press("Enter");
      await shows(page, "Valid, with no warnings");
      expect(await accessFaults(page)).toStrictEqual([]);

      await page.reload();
      await press(link(page, "Replay it"));
      await page.locator("[aria-busy=true]").waitFor({ state: "detached" });
      await press(button(page, "Run the replay"));
      await shows(page, "1 of 2 calls (50%) would get another answer.");
      await shows(region(page, "Sample sessions"), `drive_${MARKUP}`);
      expect(await link(page, MARKUP).getAttribute("href")).toBe(
        `#/decisions/session?${new URLSearchParams({ id: MARKUP })}`,
      );
      expect(await accessFaults(page)).toStrictEqual([]);
      expect(await runtime.action(MARKUP, publish)).toBe("pass");

      await press(button(page, "Review and save"));
      expect(await changedLines(dialog(page), "ins")).toContain("apps: [drive]");
      await confirm(page, "Save");
      expect(await runtime.action(MARKUP, publish)).toBe("block");

      await press(link(page, "Versions"));
      await press(link(page, /^Version 1 /));
      await press(button(page, "Roll back to this"));
      expect(await changedLines(dialog(page), "del")).toContain("- id: stay");
      expect(await accessFaults(page)).toStrictEqual([]);
      await confirm(page, "Roll back");
      await link(page, /^Version 3 Current Rolled back to 1 by /).waitFor();
      expect(await runtime.action(MARKUP, publish)).toBe("pass");

      await press(link(page, "Replay"));
      await shows(page, "The draft has changed since this replay");
    });

    test("opens a file as Windows saves it, and overwrites another admin's policy only when told to", async () => {
      const { admin } = await newTenant();
      const page = await open(admin, "/policy");
      await shows(page, "This is the starter policy");
      const pick = async (buffer: Buffer) => {
        const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(button(page, "Open a file"))]);
        await chooser.setFiles({ name: "ours.yaml", mimeType: "text/yaml", buffer });
      };
      await pick(Buffer.from("description: Café", "latin1"));
      await shows(page, "ours.yaml: line 1 is not UTF-8 text");
      const text = "# Ours\ndescription: Café\u200b\nmode: monitor\n";
      await pick(Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"));
      await shows(editor(page), "Café\\u200b");
      const [download] = await Promise.all([page.waitForEvent("download"), press(button(page, "Download"))]);
      expect(await readFile(await download.path(), "utf8")).toBe(text);

      await press(button(page, "Review and save"));
      await button(dialog(page), "Save").waitFor();
      await admin.savePolicy(policy);
      await press(button(dialog(page), "Save"));
      await shows(dialog(page), "The policy is now at version 1, and not 0");
      await shows(dialog(page), "This turns enforcement off.");
      await press(button(dialog(page), "Save"));
      expect(await accessFaults(page)).toStrictEqual([]);
      expect((await admin.ok("GET", POLICY)).version).toBe(1);
      await press(field(page, "Replace version 1 all the same"), "Space");
      await confirm(page, "Save");
      expect(await admin.ok("GET", POLICY)).toMatchObject({ version: 2, policy: { description: "Café\u200b" } });
      expect(await page.evaluate("sessionStorage.length")).toBe(0);
    });

    test("keeps a pasted draft through an outage and an ended sign-in", async () => {
      const { admin } = await newTenant();
      const page = await open(admin, "/policy");
      const paste = async (text: string) => {
        await press(editor(page), "ControlOrMeta+a");
        await editor(page).evaluate((element, text) => {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text/plain", text.replaceAll("\n", "\r\n"));
          element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
        }, text);
      };
      await paste("\ufeffapps:\n\tdrive: {tools: drive_*}\n");
      await button(page, /^Line 2 Tabs are not allowed as indentation/).waitFor();

      await page.route("**/validate", (route) => route.abort());
      await paste(`\ufeff${JSON.stringify({ ...policy, description: "Pasted" }, null, "\t")}\n`);
      await shows(region(page, "Problems"), "Headgate cannot be reached.");
      await page.context().clearCookies();
      await page.unrouteAll();
      await type(field(page, "API key"), admin.key);
      await press(button(page, "Sign in"));
      await shows(region(page, "Problems"), /^Valid/);
      await press(button(page, "Review and save"));
      await confirm(page, "Save");
      const { description, rules } = (await admin.ok("GET", POLICY)).policy;
      expect([description, rules.map(({ id }) => id)]).toStrictEqual(["Pasted", policy.rules.map(({ id }) => id)]);

      await admin.savePolicy({ ...policy, rules: [] });
      await page.goto(`${admin.url}/#/policy/enforcement`);
      await page.reload();
      await shows(page, "No rule is enforced. The policy has no enabled rule.");
    });

    test("tries a flow, promotes a shadow by force, switches both modes, and removes the policy", async () => {
      const { admin, runtime } = await newTenant(policy);
      const page = await open(admin, "/policy/try");
      const [read, call] = ["Read 1", "The call"].map((name) => page.getByRole("group", { name }));
      await type(field(read, "Tool"), `drive_${MARKUP}`);
      await type(field(call, "Tool"), publish.tool_name);
      await type(field(call, "Arguments"), '{"private": true, "private": false}');
      await press(button(page, "Judge the call"));
      await shows(page.getByRole("alert"), /twice/);
      await type(field(call, "Arguments"), '{"private": false}');
      await press(button(page, "Judge the call"));
      for (const text of ["Blocked", "never-publish", MARKUP]) await shows(region(page, "Verdict"), text);
      expect(await accessFaults(page)).toStrictEqual([]);

      await press(link(page, "Shadow"));
      await press(button(page, "Set the draft as the shadow"));
      await confirm(page, "Set the shadow");
      await admin.savePolicy({});
      await runtime.check("s", readContract);
      expect(await runtime.action("s", publish)).toBe("pass");
      await page.reload();
      await shows(page, "1 of 2 calls (50%) would get another answer.");
      await press(button(page, "Promote"));
      await press(field(page, "Replace version 2 all the same"), "Space");
      await confirm(page, "Promote");
      expect((await admin.send("GET", `${FLOW}/shadow`)).status).toBe(404);
      expect(await runtime.action("s", publish)).toBe("block");

      await press(link(page, "Enforcement"));
      await press(button(page, "Switch the tenant to monitor"));
      await confirm(page, "Switch to monitor");
      expect(await runtime.action("s", publish)).toBe("monitor");
      await press(button(page, "Switch the policy to monitor"));
      await confirm(page, "Switch to monitor");
      expect(await runtime.action("s", publish)).toBe("pass");
      expect(await accessFaults(page)).toStrictEqual([]);
      await press(button(page, "Remove the policy"));
      await confirm(page, "Remove");
      expect(await admin.ok("GET", POLICY)).toMatchObject({ version: 5, configured: false });
    });
  });
}
