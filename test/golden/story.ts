/** The policies and calls of the golden log, which its writer and its test share. */
import { policy as storyPolicy } from "../support/story.ts";

/** It leaves out `fail_closed` and `session_ttl_seconds`, so the stored copy has that release's defaults. */
export const policy = {
  ...storyPolicy,
  apps: { ...storyPolicy.apps, inbox: { tools: "inbox_*", untrusted: true } },
  trusted_fields: [{ tools: "contacts", fields: "email" }],
  stores: { disk: { writes: { tools: "file_write", param: "path" }, reads: { tools: "file_open", param: "path" } } },
  references: [
    { tools: "staff_list", issues: [{ field: "email", kind: "person", labels: "STAFF" }] },
    { tools: "staff_page", takes: [{ param: "to", kind: "person" }] },
  ],
  rules: [
    ...storyPolicy.rules,
    {
      id: "known-payee",
      after: "untrusted",
      destination: { tools: "pay" },
      when: { param: "to", not_from: ["prompt", "trusted"] },
    },
  ],
};

/** The shadow blocks the mail that the policy only holds. */
export const shadow = { ...policy, rules: policy.rules.map((rule) => ({ ...rule, action: "block" })) };

export const use = (tool_name: string, tool_params = {}) => ({ tool_name, tool_params });
export const pay = (name: string) => use("pay", { to: `${name}@globex.example` });
export const notes = { path: "/work/notes.txt" };
