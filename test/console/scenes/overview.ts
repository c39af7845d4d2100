import { button, press, region } from "../support/browser.ts";

/** Shows the page another answer than the server's, for what a healthy, busy server cannot be made to say. */
async function withChanged(page, path: string, change) {
  await page.route(
    ({ pathname }) => pathname.endsWith(path),
    async (route) => route.fulfill({ json: change(await (await route.fetch()).json()) }),
  );
  await page.reload();
}

const SILENT = { answering: false, round_trip_ms: null };

export const scenes = [
  { name: "overview", place: () => "/" },
  {
    name: "overview-week",
    place: () => "/?range=7d&hide=allow",
    states: ["full"],
    prepare: (page) => press(page.getByRole("slider"), "ArrowLeft"),
  },
  {
    name: "overview-table",
    place: () => "/?range=30d",
    states: ["full"],
    prepare: (page) => press(button(page, "Table")),
  },
  {
    name: "overview-first-call",
    place: () => "/",
    states: ["full"],
    async prepare(page) {
      let isNew = true;
      await withChanged(page, "/summary", (summary) => (isNew ? { ...summary, last_call_at: null } : summary));
      await press(button(page, "Issue a runtime key"));
      await region(page, "The new key").waitFor();
      isNew = false;
      await page.route("**/tool/check", (route) =>
        route.fulfill({ json: { allowed: true, action: "pass", guardrail_results: [] } }),
      );
      await press(button(page, "Send a test call"));
      await button(page, "Show the overview").waitFor();
    },
  },
  {
    name: "overview-gaps",
    place: () => "/",
    states: ["full"],
    async prepare(page) {
      const never_reported_by = Array.from({ length: 12 }, (_, index) => `support-agent-${index}`);
      const outputs = { needed_for: ["tags", "trusted_fields", "origins"], never_reported_by };
      await withChanged(page, "/policy", (saved) => ({ ...saved, policy: { ...saved.policy, fail_closed: false } }));
      await withChanged(page, "/status", (status) => ({ ...status, outputs }));
      await page.getByText("The policy fails open.").waitFor();
    },
  },
  {
    name: "overview-outage",
    place: () => "/?range=1h",
    states: ["full"],
    async prepare(page) {
      await withChanged(page, "/tenant/me", (tenant) => ({ ...tenant, mode: "monitor" }));
      await withChanged(page, "/status", (status) => ({
        ...status,
        decider: { status: "down", round_trip_ms: null, backlog_events: 1284 },
        services: { ...status.services, replay: SILENT },
        audit_view: { status: "catching_up", backlog_decisions: 52_000 },
        sinks: { enabled: 2, failing: 1, pending_since: Date.now() / 1000 - 900, dead_letters: 3 },
        spool: { degraded_answers: 17 },
      }));
    },
  },
];
