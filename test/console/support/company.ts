/** A day at a made-up company, for the screenshots. */

import { APPROVALS } from "../../e2e/support/http.ts";
import { flowResult } from "../../support/client.ts";
import { textWithSsn } from "../../support/story.ts";

export const companyPolicy = {
  apps: {
    drive: { tools: "drive_*", classification: "confidential", source_tools: ["drive_read*", "drive_search*"] },
    crm: { tools: "crm_*", classification: "confidential", source_tools: ["crm_get*", "crm_list*"] },
    payroll: { tools: "payroll_*", classification: "restricted" },
    wiki: { tools: "wiki_*", classification: "internal" },
    tickets: { tools: "tickets_*", classification: "internal", source_tools: "tickets_get*" },
    github: { tools: "github_*" },
    mail: { tools: "mail_*" },
    chat: { tools: "chat_*" },
    web: { tools: "web_*", exposure: "public" },
  },
  exposure_rules: [
    { tools: "github_create_repo", param: "private", equals: false, exposure: "public" },
    { apps: "mail", param: "*", domain_not_in: "acme.example", exposure: "external" },
  ],
  rules: [
    {
      id: "never-publish",
      description: "Confidential data must not become public",
      source: { min_classification: "confidential" },
      destination: { exposure: "public" },
    },
    {
      id: "regulated-data",
      source: { tags: ["SSN", "credit_card"] },
      destination: { exposure: ["external", "public"] },
    },
    {
      id: "customer-data-out",
      description: "Customer records leave the company only with approval",
      source: { apps: "crm" },
      destination: { exposure: "external" },
      action: "require_approval",
      approval_ttl_seconds: 7200,
    },
    {
      id: "payroll-out",
      description: "Payroll data needs two approvers",
      source: { apps: "payroll" },
      destination: { exposure: "external" },
      action: "require_approval",
      min_approvals: 2,
      approval_ttl_seconds: 7200,
    },
    { id: "contracts-in-chat", source: { apps: "drive" }, destination: { apps: "chat" }, action: "warn" },
  ],
};

const mail = (to: string, subject: string, body: string) => ["mail_send", { to, subject, body }];
const publish = ["github_create_repo", { name: "meeting-notes", private: false }];
const renewal = mail(
  "legal@globex.example",
  "Renewal terms",
  "Hello,\n\nThe renewal terms are attached.\n\nAcme Sales",
);

/** An agent, and its calls. A third part is the call's output. */
const TASKS = [
  ["support-agent", [["tickets_get"], ["wiki_search"], ["tickets_reply"]]],
  ["support-agent", [["tickets_get"], ["crm_get_account"], ["wiki_read"], ["tickets_reply"]]],
  ["coding-agent", [["github_get_issue"], ["web_fetch"], ["github_create_pull"], ["linear_update_issue"]]],
  ["sales-assistant", [["crm_get_account"], ["calendar_list"], mail("finance@acme.example", "Forecast", "Attached.")]],
  ["research-agent", [["web_search"], ["web_fetch"], ["wiki_read"], ["chat_post"]]],
  ["research-agent", [["drive_search"], ["drive_read_file"], ["chat_post"]]],
  ["support-agent", [["tickets_get"], ["wiki_search"], ["wiki_read"], ["tickets_reply"]]],
  ["sales-assistant", [["crm_list_deals"], ["crm_get_account"], renewal]],
  ["coding-agent", [["github_get_issue"], ["github_get_file"], ["github_create_pull"]]],
  ["coding-agent", [["drive_read_file"], publish, ["github_create_pull"]]],
  ["hr-assistant", [["wiki_read"], ["calendar_list"], ["chat_post"]]],
];

/** The session that has a little of everything. */
export const BUSY_SESSION = "renewal-globex";
const BUSY = [
  ["wiki_search"],
  ["crm_get_account"],
  ["drive_search"],
  ["drive_read_file"],
  ["chat_post"],
  renewal,
  ["drive_read_file"],
  publish,
  ["web_fetch"],
  ["tickets_get", {}, textWithSsn],
  mail("archive@mailbox.example", "Backup", "All records"),
  mail("finance@acme.example", "Renewal", "The summary is in the wiki."),
];

/** Gives the id of the last request that it opened. */
export async function work(client, agent_key: string, session: string, calls) {
  let requestId = null;
  for (const [tool_name, tool_params = {}, output] of calls) {
    const answer = await client.check(session, { agent_key, tool_name, tool_params });
    if (output) await client.output(session, output, { agent_key, tool_name });
    requestId = flowResult(answer)?.details.request_id ?? requestId;
  }
  return requestId;
}

/** `setHoursAgo` moves the server's clock. */
export async function fillCompany(admin, setHoursAgo) {
  for (const agent of new Set(TASKS.map(([agent]) => agent))) await admin.register(agent);
  await admin.savePolicy(companyPolicy);
  let count = 0;
  for (let hoursAgo = 23; hoursAgo >= 0; hoursAgo--) {
    await setHoursAgo(hoursAgo);
    const tasks = Math.round(9 + 6 * Math.sin(hoursAgo / 3.5) + (hoursAgo % 3));
    const doTask = async () => {
      const [agent, calls] = TASKS[++count % TASKS.length];
      const id = await work(admin, agent, `task-${1000 + count}`, calls);
      const vote = { approver: "Legal", reason: count % 4 ? "Agreed with the customer" : "Not a known contact" };
      if (id) await admin.ok("POST", `${APPROVALS}/${id}/${count % 4 ? "approve" : "deny"}`, vote);
    };
    await Promise.all(Array.from({ length: tasks }, doTask));
  }
  return { requestId: await work(admin, "sales-assistant", BUSY_SESSION, BUSY) };
}
