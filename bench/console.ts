/** The console's page for a large session, in Chromium against a real server. `--screenshots` names a folder. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { arrive, button, field, launchBrowser, openTab, region, settled } from "../test/console/support/browser.ts";
import { companyPolicy } from "../test/console/support/company.ts";
import { fillLargeSession } from "../test/console/support/large-session.ts";
import { ADMIN_KEY, AGENT, Client } from "../test/support/client.ts";
import { headgate, urlOf } from "../test/support/process.ts";
import { MACHINE } from "./usage.ts";

const { values: options } = parseArgs({
  options: {
    calls: { type: "string", default: "10000" },
    runs: { type: "string", default: "3" },
    screenshots: { type: "string" },
  },
});
const SESSION = "nightly-sync";

/** As text, since tsx would add helpers to a function that the page does not have. The browser reports no task under 50 ms. */
const WATCH = `
  window.seen = { tasks: [] };
  new PerformanceObserver((list) => seen.tasks.push(...list.getEntries().map(({ duration }) => duration)))
    .observe({ type: "longtask" });
  new MutationObserver(() => {
    if (seen.allMs || !document.querySelector("ol li")) return;
    seen.firstMs ??= performance.now();
    if (!document.querySelector("[aria-busy=true]")) seen.allMs = performance.now();
  }).observe(document, { childList: true, subtree: true });`;
const PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))";

async function measure(browser, admin) {
  const { page, faults } = await openTab(browser, [admin.url]);
  page.setDefaultTimeout(300_000);
  await arrive(page, admin, "/approvals");
  await page.addInitScript(WATCH);
  await page.goto("about:blank");
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.clearBrowserCache");
  const nodes = () => page.evaluate<number>("document.querySelectorAll('*').length");
  async function longestTask(work: () => Promise<unknown>, picture?: string) {
    await page.evaluate("seen.tasks.length = 0");
    await work();
    await page.evaluate(PAINTED);
    const longest = await page.evaluate<number>("Math.max(0, ...seen.tasks)");
    if (picture && options.screenshots) await page.screenshot({ path: join(options.screenshots, `${picture}.png`) });
    return longest;
  }
  const [graph, timeline] = [region(page, "Lineage"), region(page, "Timeline")];
  async function clickEach(buttons) {
    for (const each of await buttons.all()) {
      await each.click();
      await page.evaluate(PAINTED);
    }
  }

  const loading = await longestTask(async () => {
    await page.goto(`${admin.url}/#/decisions/session?id=${SESSION}`);
    await timeline.waitFor();
    await settled(page);
  }, "loaded");
  const { firstMs, allMs } = await page.evaluate<Record<string, number>>("seen");
  await devtools.send("HeapProfiler.collectGarbage");
  const figures = {
    "First content, ms": firstMs,
    "All loaded, ms": allMs,
    "DOM elements": await nodes(),
    "JS heap after a collection, MB": (await devtools.send("Runtime.getHeapUsage")).usedSize / 1e6,
    "Longest task while loading, ms": loading,
    "Longest task while scrolling, ms": await longestTask(async () => {
      await timeline.hover();
      for (let turn = 0; turn < 60; turn++) {
        await page.mouse.wheel(0, turn % 10 === 9 ? 20_000 : 400);
        await page.evaluate(PAINTED);
      }
    }),
    "Longest task while selecting, ms": await longestTask(async () => {
      await field(page, "Only stopped").click();
      await clickEach(graph.locator("[aria-pressed]"));
    }, "selected"),
    "Longest task while unfolding all, ms": await longestTask(async () => {
      const folds = button(graph, /^[\d,]+ more/);
      while ((await folds.count()) > 0) await clickEach(folds.first());
      await graph.getByRole("list", { name: "Rule" }).getByRole("button").first().click();
    }, "unfolded"),
    "DOM elements, unfolded": await nodes(),
  };
  await page.context().close();
  if (faults.length > 0) throw new Error(faults.join("\n"));
  return figures;
}

const browser = await launchBrowser();
const dataDir = mkdtempSync(join(tmpdir(), "headgate-bench-"));
const server = headgate(["serve"], {
  HEADGATE_PORT: "0",
  HEADGATE_DATA_DIR: dataDir,
  HEADGATE_ADMIN_KEY: ADMIN_KEY,
  HEADGATE_DECISION_TIMEOUT_MS: "30000",
});
try {
  const admin = new Client(await urlOf(server), ADMIN_KEY);
  await admin.register();
  await admin.savePolicy(companyPolicy);
  await fillLargeSession(admin, AGENT, SESSION, Number(options.calls));
  // A search waits for the audit index, whose catching up is no part of the page.
  while ((await admin.send("GET", "/v1/tenant/me/audit?limit=1")).status === 503);
  console.log(`${MACHINE}, Chromium ${browser.version()}`);
  console.log(`A session of ${options.calls} calls, which holds ${(await admin.records(SESSION)).length} reads\n`);
  const runs = [];
  for (let run = 0; run < Number(options.runs); run++) runs.push(await measure(browser, admin));
  console.log("| Figure | Median | Most |\n|---|---|---|");
  for (const name of Object.keys(runs[0])) {
    const sorted = runs.map((figures) => figures[name]).sort((a, b) => a - b);
    const shown = (value: number) => (value === 0 ? "under 50" : Math.round(value));
    console.log(`| ${name} | ${shown(sorted[Math.floor(sorted.length / 2)])} | ${shown(sorted.at(-1))} |`);
  }
} finally {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(dataDir, { recursive: true });
}
