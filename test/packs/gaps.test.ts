import { validatePolicy } from "@headgate/policy";
import { expect, test } from "vitest";
import { findGaps, NO_GAPS, type Review } from "./gaps.ts";

const tool = (name: string, ...names: string[]) => ({
  name,
  inputSchema: { properties: Object.fromEntries(names.map((each) => [each, {}])) },
});
const TOOLS = [tool("read_note", "id"), tool("add_note", "id", "text"), tool("share_note", "id", "shareWith")];
const REVIEW = { needNoRule: { add_note: "text", share_note: "id" } };
const SHARING = { tools: "share_note", param: "share_with.email", domain_not_in: "acme.com", exposure: "external" };
const POLICY = {
  apps: { notes: { tools: ["read_note", "add_note", "share_note"], classification: "confidential" } },
  exposure_rules: [SHARING],
  stores: { notes: { reads: { tools: "read_note", param: "id" }, writes: { tools: "add_note", param: "id" } } },
};

function gapsWith(changes: object, tools = TOOLS, review: Review = REVIEW) {
  const result = validatePolicy({ ...POLICY, ...changes });
  if (!result.valid) throw new Error(result.errors.join("\n"));
  return findGaps(result.policy, tools, review);
}

const ruleOn = (destination: object, guard: object) => ({
  rules: [{ id: "r", after: "anything", destination, ...guard }],
});

test("a pack that accounts for everything has no gaps", () => {
  expect(gapsWith({})).toStrictEqual(NO_GAPS);
});

test("a tool that no app names is a gap", () => {
  expect(gapsWith({}, [...TOOLS, tool("export_notes")])).toStrictEqual({ ...NO_GAPS, toolsInNoApp: ["export_notes"] });
});

test("so is a new argument, even if it is read for another tool, or under a wildcard", () => {
  const tools = [...TOOLS, tool("add_note", "share_with", "cc")];
  const links = ruleOn({ apps: "notes" }, { when: { param: "*", as: "links", domain_not_in: "acme.com" } });
  expect(gapsWith(links, tools)).toStrictEqual({ ...NO_GAPS, unreviewedArguments: ["add_note: share_with cc"] });
});

test("an exception reads an argument only for its own tools", () => {
  const tools = [...TOOLS, tool("add_note", "book"), tool("read_note", "book")];
  const rule = ruleOn({ apps: "notes" }, { unless: { tools: "add_note", when: { param: "book", equals: "mine" } } });
  expect(gapsWith(rule, tools)).toStrictEqual({ ...NO_GAPS, unreviewedArguments: ["read_note: book"] });
});

test("a resource reads an argument only for its app's source tools", () => {
  const changes = {
    apps: { notes: { ...POLICY.apps.notes, source_tools: "read_note" } },
    resources: [{ apps: "notes", param: "book", equals: "inbox", untrusted: true }],
  };
  const tools = [...TOOLS, tool("add_note", "book"), tool("read_note", "book")];
  expect(gapsWith(changes, tools)).toStrictEqual({ ...NO_GAPS, unreviewedArguments: ["add_note: book"] });
});

test("a condition on an argument that none of its tools has is a gap, unless the server takes it unlisted", () => {
  const rule = ruleOn({ apps: "notes", tools: "share_*" }, { when: { param: "public", equals: true } });
  expect(gapsWith(rule)).toStrictEqual({ ...NO_GAPS, conditionsOnNoArgument: ["public of share_note"] });
  expect(gapsWith(rule, TOOLS, { ...REVIEW, unlisted: { share_note: "public" } })).toStrictEqual(NO_GAPS);
});

test("that cannot be told if the condition also covers another server's tool", () => {
  const apps = { ...POLICY.apps, hosted: { tools: "share_page" } };
  const rule = ruleOn({ tools: "share_*" }, { when: { param: "public", equals: true } });
  expect(gapsWith({ apps, ...rule })).toStrictEqual(NO_GAPS);
});

test("a review of an argument that is gone, or that the pack reads, is a gap", () => {
  const review = { needNoRule: { ...REVIEW.needNoRule, read_note: "id format" } };
  expect(gapsWith({}, TOOLS, review)).toStrictEqual({
    ...NO_GAPS,
    needlessReviews: ["read_note: id", "read_note: format"],
  });
});
