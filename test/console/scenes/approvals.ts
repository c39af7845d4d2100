import { APPROVALS } from "../../e2e/support/http.ts";
import { work } from "../support/company.ts";

const inTags = (text: string) => String.fromCodePoint(...[...text].map((letter) => 0xe0000 + letter.charCodeAt(0)));

export async function fill(admin, facts) {
  const payroll = { to: "payroll@initech.example", subject: "December salaries", attachments: [{ id: 4417 }] };
  facts.quorumId = await work(admin, "hr-assistant", "payroll-december", [["payroll_export"], ["mail_send", payroll]]);
  await admin.ok("POST", `${APPROVALS}/${facts.quorumId}/approve`, { approver: "Finance", reason: "The monthly run" });
  const disguised = {
    to: ["finance@acme.example", "finance@acrne.example"],
    subject: "Quarterly\u200b summary",
    body: `The summary is at https://acme.example@files.example/q4${"\n".repeat(140)}Globex, 2.4M, renews in March${inTags("key 4417")}`,
  };
  facts.disguisedId = await work(admin, "support-agent", "ticket-4821", [
    ["crm_list_deals"],
    ["crm_get_account"],
    ["mail_send", disguised],
  ]);
  facts.deniedId = (await admin.ok("GET", `${APPROVALS}?status=denied`)).approvals[0].request_id;
}

export const scenes = [
  { name: "inbox", place: () => "/approvals" },
  { name: "inbox-all", place: () => "/approvals?status=all", states: ["full"] },
  { name: "request", place: ({ quorumId }) => `/approvals/${quorumId}` },
  { name: "request-disguised", place: ({ disguisedId }) => `/approvals/${disguisedId}`, states: ["full"] },
  { name: "request-denied", place: ({ deniedId }) => `/approvals/${deniedId}`, states: ["full"] },
];
