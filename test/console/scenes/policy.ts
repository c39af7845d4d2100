import { POLICY } from "../../e2e/support/http.ts";
import { FLOW } from "../../support/client.ts";
import { button, field, link, press, settled, type } from "../support/browser.ts";
import { companyPolicy, work } from "../support/company.ts";

const [neverPublish, regulated, customers, payroll, chat] = companyPolicy.rules;
const candidate = {
  ...companyPolicy,
  rules: [
    neverPublish,
    regulated,
    { ...customers, action: "warn" },
    payroll,
    { ...chat, action: "block" },
    {
      id: "wiki-in-tickets",
      source: { apps: "wiki" },
      destination: { tools: "tickets_reply" },
      action: "require_approval",
    },
  ],
};

/** It leaves the company's policy in force. */
export async function fill(admin) {
  const lead = admin.as((await admin.issueKey("admin", { name: "security-lead" })).key);
  await lead.savePolicy({ ...companyPolicy, mode: "monitor", rules: [neverPublish, regulated, customers, payroll] });
  await lead.ok("POST", `${POLICY}/rollback`, { version: 1 });
  await admin.ok("PUT", `${FLOW}/shadow`, { policy: candidate });
  await work(admin, "research-agent", "shadowed-1", [["drive_read_file"], ["chat_post"]]);
  await work(admin, "support-agent", "shadowed-2", [["tickets_get"], ["wiki_read"], ["tickets_reply"]]);
}

const editor = (page) => page.getByRole("textbox", { name: "The draft, as YAML" });
const full = (name: string, place: string, prepare) => ({ name, place: () => place, states: ["full"], prepare });

async function draft(page, policy: object) {
  await type(editor(page), JSON.stringify(policy, null, 2));
  await settled(page);
}

export const scenes = [
  { name: "policy-editor", place: () => "/policy" },
  full("policy-errors", "/policy", async (page) => {
    await press(editor(page), "ControlOrMeta+End");
    await page.keyboard.insertText("\n  - id: payroll-in-chat\n    source: {apps: payrol}\n    action: blok\n    ");
    await page.getByText("3 errors").waitFor();
    await page.keyboard.press("Control+Space");
    await page.getByRole("listbox").waitFor();
  }),
  full("policy-save", "/policy", async (page) => {
    await draft(page, { ...candidate, mode: "monitor" });
    await press(button(page, "Review and save"));
  }),
  { name: "policy-try", place: () => "/policy/try", states: ["empty", "failing"] },
  full("policy-try", "/policy/try", async (page) => {
    const [read, call] = ["Read 1", "The call"].map((name) => page.getByRole("group", { name }));
    await type(field(read, "Tool"), "crm_get_account");
    await type(field(read, "Tags in its output"), "SSN");
    await type(field(call, "Tool"), "mail_send");
    await type(field(call, "Arguments"), '{"to": "legal@globex.example", "subject": "Renewal"}');
    await press(button(page, "Judge the call"));
    await page.getByText("Rules that fired").waitFor();
  }),
  { name: "policy-replay", place: () => "/policy/replay", states: ["empty", "failing"] },
  full("policy-replay", "/policy", async (page) => {
    await draft(page, candidate);
    await press(link(page, "Replay it"));
    await press(button(page, "Run the replay"));
    await page.getByText("would get another answer").waitFor();
  }),
  full("policy-long-names", "/policy", async (page) => {
    const [app, id] = ["knowledgebase", "confidential"].map((word) => word.repeat(6).slice(0, 64));
    const rule = { id, source: { apps: app }, destination: { tools: "web_*" } };
    await draft(page, { apps: { [app]: { tools: ["drive_*", "wiki_*"] } }, rules: [rule] });
    await press(link(page, "Replay it"));
    await press(button(page, "Run the replay"));
    await page.getByText("would get another answer").waitFor();
  }),
  { name: "policy-shadow", place: () => "/policy/shadow" },
  { name: "policy-versions", place: () => "/policy/versions?version=2" },
  { name: "policy-enforcement", place: () => "/policy/enforcement" },
];
