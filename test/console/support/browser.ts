import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
const TAB_STOPS_MAX = 400;

export const CHROMIUM =
  process.env.HEADGATE_CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
    .find(existsSync);
export const NO_CHROMIUM = "The console's tests need Chromium: install it, or name it in HEADGATE_CHROMIUM.";

export function launchBrowser() {
  if (!CHROMIUM) throw new Error(NO_CHROMIUM);
  return chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

/** A browser of its own. `faults` gathers script errors, breaches of the CSP, and requests to any other origin. */
export async function openTab(browser, origins: string[], options: BrowserContextOptions = {}) {
  const context = await browser.newContext({
    viewport: { width: 1360, height: 860 },
    locale: "en-GB",
    timezoneId: "UTC",
    reducedMotion: "reduce",
    ...options,
  });
  context.setDefaultTimeout(20_000);
  const page: Page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => {
    // A refusal by the API is logged too, and is no fault.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!origins.includes(new URL(request.url()).origin)) faults.push(`a request to ${request.url()}`);
  });
  return { page, faults };
}

/** Opens a place such as `/policy`, signed in with the client's key if it has one. */
export async function arrive(page: Page, { url, key }, place: string) {
  if (key) {
    const answer = await page.request.post(`${url}/v1/auth/sign-in`, { headers: { "x-api-key": key } });
    if (!answer.ok()) throw new Error(`signing in failed: ${await answer.text()}`);
  }
  await page.goto(`${url}/#${place}`);
  await settled(page);
}

export async function settled(page: Page) {
  await page.locator("h1").waitFor();
  await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
}

/** What axe finds that is serious or critical. */
export async function accessFaults(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

/** Moves the focus there with the Tab key alone. The tests use no pointer, so what they do, a keyboard can. */
export async function tabTo(target: Locator) {
  await target.waitFor();
  const wayToGo = () =>
    target.evaluate((element) => {
      const at = document.activeElement;
      if (at === element) return null;
      return at && at.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_PRECEDING ? "Shift+Tab" : "Tab";
    });
  for (let stops = 0; stops < TAB_STOPS_MAX; stops++) {
    const key = await wayToGo();
    if (key === null) return;
    await target.page().keyboard.press(key);
  }
  throw new Error(`the Tab key does not reach ${target}`);
}

export async function press(target: Locator, key = "Enter") {
  await tabTo(target);
  await target.page().keyboard.press(key);
}

/** Replaces what a field holds. */
export async function type(field: Locator, text: string) {
  await press(field, "ControlOrMeta+a");
  await (text === "" ? field.page().keyboard.press("Delete") : field.page().keyboard.insertText(text));
}

/** Picks an option by the arrow keys. */
export async function choose(select: Locator, label: string) {
  await tabTo(select);
  const steps = await select.evaluate((element: HTMLSelectElement, label) => {
    const index = [...element.options].findIndex(({ text }) => text === label);
    if (index === -1) throw new Error(`no option '${label}'`);
    return index - element.selectedIndex;
  }, label);
  for (let step = 0; step < Math.abs(steps); step++)
    await select.page().keyboard.press(steps > 0 ? "ArrowDown" : "ArrowUp");
}

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole("button", { name, exact: true });
export const link = (within: Page | Locator, name: string | RegExp) => within.getByRole("link", { name, exact: true });
export const field = (within: Page | Locator, label: string) => within.getByLabel(label, { exact: true });
export const region = (page: Page, name: string | RegExp) => page.getByRole("region", { name, exact: true });

/** It would run a script, and show nothing, if it were ever taken for markup. */
export const MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>';
