import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { startServer } from "../support/server.ts";
import { describeApprovals } from "./pages/approvals.ts";
import { describeDecisions } from "./pages/decisions.ts";
import { describeMandates } from "./pages/mandates.ts";
import { describeOverview } from "./pages/overview.ts";
import { describePolicy } from "./pages/policy.ts";
import { describeSettings } from "./pages/settings.ts";
import { describeSignIn } from "./pages/sign-in.ts";
import { arrive, CHROMIUM, launchBrowser, NO_CHROMIUM, openTab } from "./support/browser.ts";

const isSkipped = !CHROMIUM && process.env.CI !== "true";
if (isSkipped) console.warn(`${NO_CHROMIUM}\nThey are skipped.`);

// The suites share a server and a browser. Each test has a tenant and a browser profile of its own.
describe.skipIf(isSkipped)("the console", () => {
  let server: Awaited<ReturnType<typeof startServer>>;
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    const settings = { HEADGATE_ALLOWED_HOSTS: "127.0.0.1,localhost" };
    [server, browser] = await Promise.all([startServer("embedded", settings), launchBrowser()]);
  });
  afterAll(() => Promise.all([browser?.close(), server?.remove()]));

  const rig = {
    newTenant: (policy?: object) => server.admin.newTenant(policy),
    /** Any script error, breach of the CSP or request to another origin than `alsoTo` fails the test. */
    async open(client, place: string, { alsoTo = [], ...options } = {}) {
      const { page, faults } = await openTab(browser, [client.url, ...alsoTo], options);
      onTestFinished(async () => {
        await page.context().close();
        expect(faults).toStrictEqual([]);
      });
      await arrive(page, client, place);
      return page;
    },
  };

  describeSignIn(rig);
  describeOverview(rig);
  describeDecisions(rig);
  describeApprovals(rig);
  describePolicy(rig);
  describeMandates(rig);
  describeSettings(rig);
});
