/**
 * Every page of the console empty, full and failing, light and dark, and full on a phone. With HEADGATE_SCREENSHOTS
 * set to a folder, it keeps a picture of each.
 */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { MOVABLE_CLOCK, setClock } from "../e2e/support/clock.ts";
import { TENANTS } from "../e2e/support/http.ts";
import { OPERATOR_KEY } from "../support/client.ts";
import { startServer } from "../support/server.ts";
import { accessFaults, arrive, launchBrowser, openTab, PHONE, settled } from "./support/browser.ts";
import { fillCompany } from "./support/company.ts";

const FOLDER = process.env.HEADGATE_SCREENSHOTS;
const STATES = ["empty", "full", "failing"];
const DOWN = { status: 503, json: { detail: "The log cannot be reached. Try again." } };

let [server, browser, full, empty, facts] = [];

async function newTenant(tenant_id: string) {
  const { admin_key } = await server.admin.as(OPERATOR_KEY).ok("POST", TENANTS, { tenant_id, name: "Acme" });
  return server.admin.as(admin_key.key);
}

beforeAll(async () => {
  server = await startServer("embedded", {
    ...MOVABLE_CLOCK,
    CLOCK_OFFSET_MS: String(-24 * 3_600_000),
    HEADGATE_ALLOWED_HOSTS: "127.0.0.1",
  });
  [browser, full, empty] = await Promise.all([launchBrowser(), newTenant("acme"), newTenant("acme-new")]);
  facts = await fillCompany(full, (hours) => setClock(server, -hours * 3600));
});
afterAll(() => Promise.all([browser?.close(), server?.remove()]));

/** Script errors, what axe finds, and a page that is wider than the screen. */
async function faultsOf(scene, state: string, screen) {
  const admin = state === "empty" ? empty : full;
  const { page, faults } = await openTab(browser, [admin.url], screen);
  onTestFinished(() => page.context().close());
  const isDown = ({ pathname }: URL) =>
    /^\/(v1|api)\//.test(pathname) && (scene.isSignedOut || !pathname.includes("/auth/"));
  if (state === "failing") await page.route(isDown, (route) => route.fulfill(DOWN));
  await arrive(page, scene.isSignedOut ? admin.as(undefined) : admin, scene.place(facts));
  await scene.prepare?.(page, facts);
  await settled(page);
  for (const colorScheme of screen.isMobile ? ["light"] : ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const name = [scene.name, state, screen.isMobile ? "phone" : colorScheme].join("-");
    if (FOLDER) await page.screenshot({ path: join(FOLDER, `${name}.png`), fullPage: true });
    faults.push(...(await accessFaults(page)).map((fault) => `${name}: ${fault}`));
    const width = await page.evaluate("document.documentElement.scrollWidth");
    if (width > page.viewportSize().width) faults.push(`${name}: it is ${width} pixels wide`);
  }
  await page.close();
  return faults;
}

// A file exports `scenes`: each has a `name` and a `place(facts)`, and may have `states` and `prepare(page, facts)`.
// Its `fill(admin, facts)` may add to the full tenant and to the facts, and give a function that cleans up.
for (const file of readdirSync(join(import.meta.dirname, "scenes"))) {
  const { scenes, fill } = await import(`./scenes/${file.replace(".ts", "")}.ts`);
  describe(file, () => {
    beforeAll(() => fill?.(full, facts));
    for (const scene of scenes) {
      test.each(scene.states ?? STATES)(`${scene.name}, %s`, async (state) => {
        const faults = await faultsOf(scene, state, {});
        if (state === "full") faults.push(...(await faultsOf(scene, state, PHONE)));
        expect(faults).toStrictEqual([]);
      });
    }
  });
}
