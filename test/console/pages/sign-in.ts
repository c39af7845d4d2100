import { describe, expect, test } from "vitest";
import { KEYS } from "../../e2e/support/http.ts";
import { accessFaults, button, field, press, type } from "../support/browser.ts";

const heading = (page) => page.locator("h1").textContent();

async function signInWith(page, key: string) {
  await type(field(page, "API key"), key);
  await press(button(page, "Sign in"));
}

export function describeSignIn({ newTenant, open }) {
  describe("signing in", () => {
    test("with a key leads to the place that was asked for, and the page can read neither key nor cookie", async () => {
      const { admin, runtime } = await newTenant();
      const page = await open(admin.as(undefined), "/mandates");
      await signInWith(page, runtime.key);
      await page.getByText("This needs an approver or admin key, and this key's scope is runtime").waitFor();
      expect(await accessFaults(page)).toStrictEqual([]);

      await signInWith(page, `  ${admin.key} `);
      await expect.poll(() => heading(page)).toBe("Mandates");
      expect(await page.context().cookies()).toMatchObject([{ name: "headgate", httpOnly: true, sameSite: "Strict" }]);
      expect(await page.evaluate("[document.cookie, localStorage.length, sessionStorage.length]")).toStrictEqual([
        "",
        0,
        0,
      ]);

      await page.reload();
      await press(button(page, "Sign out"));
      await expect.poll(() => heading(page)).toBe("Sign in to Headgate");
      expect(await page.context().cookies()).toStrictEqual([]);
    });

    test("as an approver shows approvals only, until the key is revoked", async () => {
      const { admin } = await newTenant();
      const { key, key_id } = await admin.issueKey("approver", { name: "dana" });
      const page = await open(admin.as(key), "/policy");
      expect(await heading(page)).toBe("Approvals");
      const sections = page.getByRole("navigation", { name: "Sections" });
      expect(await sections.getByRole("link").allTextContents()).toStrictEqual(["Approvals"]);

      await admin.ok("DELETE", `${KEYS}/${key_id}`);
      await page.goto(`${admin.url}/#/approvals?status=all`);
      await expect.poll(() => heading(page)).toBe("Sign in to Headgate");
    });
  });
}
