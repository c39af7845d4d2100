import { FLOW } from "../../support/client.ts";
import { textWithSsn } from "../../support/story.ts";
import { button, MARKUP, press } from "../support/browser.ts";
import { BUSY_SESSION, work } from "../support/company.ts";
import { fillLargeSession } from "../support/large-session.ts";

const ODD_SESSION = `${MARKUP}\u202e${"long".repeat(100)}`;
const session = (id: string) => () => `/decisions/session?${new URLSearchParams({ id })}`;
const full = (name: string, place, prepare?) => ({ name, place, prepare, states: ["full"] });
const pressing = (name: string | RegExp, shown: string) => async (page) => {
  await press(button(page, name).first());
  await page.locator(shown).waitFor();
};

export const scenes = [
  { name: "decisions", place: () => "/decisions" },
  full("decisions-everything", () => `/decisions?kind=all&session_id=${BUSY_SESSION}&since=2020-01-01T00:00:00Z`),
  full(
    "decisions-details",
    () => `/decisions?session_id=${BUSY_SESSION}&action=block`,
    pressing("mail_send", "dialog"),
  ),
  full(
    "decisions-verified",
    () => `/decisions?session_id=${BUSY_SESSION}`,
    async (page) => {
      await press(button(page, "Verify the chain"));
      await page.getByText("The chain is intact.").waitFor();
    },
  ),
  { name: "session", place: session(BUSY_SESSION) },
  full("session-selected", session(BUSY_SESSION), pressing(/^tickets_get.*SSN/, "[aria-label=Selected]")),
  full("session-dismiss", session(BUSY_SESSION), pressing("Dismiss a finding", "dialog")),
  full("session-cleared", session(ODD_SESSION)),
  full("session-dots", session("..")),
  full("session-large", session("nightly-sync")),
];

export async function fill(admin) {
  await admin.register("sync-agent");
  await fillLargeSession(admin, "sync-agent", "nightly-sync", 2000);
  await admin.register("intern-agent", { tools: ["drive_*", "web_*", "tickets_*"] });
  const calls = [
    [`drive_read_${MARKUP}`],
    ["tickets_get", {}, textWithSsn],
    [`web_${"post".repeat(60)}`],
    ["shell_run"],
  ];
  await work(admin, "intern-agent", ODD_SESSION, calls);
  await admin.ok("DELETE", `${FLOW}/sessions/${encodeURIComponent(ODD_SESSION)}`);
  await work(admin, "intern-agent", ODD_SESSION, [["drive_search"], ["web_fetch"]]);
}
