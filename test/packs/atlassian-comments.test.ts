/** What the pack's stories cannot show: its advice, and a policy with no service desks. */
import { compilePolicy } from "@headgate/policy";
import { expect, test } from "vitest";
import { makePolicy } from "../../apps/cli/src/packs/making.ts";

async function place(tool: string, service_desks: string[]) {
  const { policy } = await makePolicy({ domain: ["example.com"], pack: ["atlassian"], set: { service_desks } }, ".");
  return compilePolicy(policy).forTool(tool, "");
}

test.each([
  { tool: "jira_add_comment", desks: [] },
  { tool: "jira_add_comment", desks: ["SUP"] },
  { tool: "addOrEditJiraIssueComment", desks: [] },
  { tool: "addOrEditJiraIssueComment", desks: ["SUP"] },
])("the advice for $tool with the desks $desks never suggests an internal note", async ({ tool, desks }) => {
  const placement = await place(tool, desks);
  const advice = placement.rulesFor("external").map((rule) => placement.adviceFor(rule, "external"));
  expect(advice.join()).toContain("Rule 'confidential-data-out' allows the call with");
  expect(advice.join()).not.toMatch(/`public`|jsmCommentType/);
});

test("with no service desks listed, a comment that is marked either way counts as leaving", async () => {
  const placement = await place("jira_add_comment", []);
  const exposureWith = (marks: { public?: boolean }) =>
    placement.exposureOf(() => ({ issue_key: "SUP-12", body: "Same as ENG-7", ...marks }));
  expect([{ public: true }, { public: false }, {}].map(exposureWith)).toStrictEqual([
    "external",
    "external",
    "internal",
  ]);
});
