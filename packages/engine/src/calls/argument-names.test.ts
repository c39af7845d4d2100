import { findReferences, LAYERS_MAX } from "@headgate/policy";
import { describe, expect, test } from "vitest";
import { Scene } from "../testing/scene.ts";

const OUT = { id: "out", after: "anything", destination: { exposure: ["external", "public"] } };
const ALWAYS = { id: "always", after: "anything", destination: { tools: "send" } };

/** Whether an exposure rule with this condition hits. */
function raises(condition, params) {
  const exposure_rules = [{ tools: "send", exposure: "external", ...condition }];
  return new Scene({ exposure_rules, rules: [OUT] }).fired("send", params).length > 0;
}

/** Whether an exception with this condition lifts a rule. */
function lifts(condition, params) {
  const scene = new Scene({ rules: [{ ...ALWAYS, unless: condition }] }).prompt("Send it to bob@acme.com");
  return scene.fired("send", params).length === 0;
}

const encoded = (value, layers) => (layers === 0 ? value : encoded(JSON.stringify(value), layers - 1));
const SPELLINGS = ["shareWith", "ShareWith", "share-with", "SHARE_WITH", "sharewith", "_share__with", "ſhare_with"];

describe.each([
  ["a lone param", "share_with"],
  ["a list of paths", ["share_with"]],
])("%s", (_, param) => {
  const outside = { param, domain_not_in: "acme.com" };

  test.each(SPELLINGS)("finds %s, alone or beside a harmless value", (key) => {
    expect(raises(outside, { [key]: "eve@rival.io" })).toBe(true);
    expect(raises(outside, { share_with: "bob@acme.com", [key]: "eve@rival.io" })).toBe(true);
    expect(raises(outside, { [key]: "bob@acme.com", share_with: "eve@rival.io" })).toBe(true);
    expect(raises(outside, { [key]: "bob@acme.com" })).toBe(false);
  });

  test("finds no other name", () => {
    expect(raises(outside, { shared_with: "eve@rival.io", "share with": "eve@rival.io" })).toBe(false);
  });

  test("reads recipients as strictly under any spelling", () => {
    expect(raises(outside, { share_with: "bob@acme.com", sharewith: "bob, eve@localhost" })).toBe(true);
  });

  test.each([
    [{ share_with: "a" }, false, true],
    [{ shareWith: "a" }, true, true],
    [{ share_with: "a", shareWith: null }, true, true],
    [{ shareWith: null }, true, false],
  ])("%j may be missing: %s, and may be present: %s", (params, isMissing, isPresent) => {
    const hits = [true, false].map((missing) => raises({ param, missing }, params));
    expect(hits).toStrictEqual([isMissing, isPresent]);
  });
});

test("a second spelling of an object may leave its member out", () => {
  expect(raises({ param: "options.private", missing: true }, { options: { private: true }, Options: {} })).toBe(true);
});

test("a lone param leads into a list with or without a position", () => {
  const params = { People: [{ Role: "guest" }] };
  const hits = ["people.role", "people.0.role"].map((param) => raises({ param, equals: "guest" }, params));
  expect(hits).toStrictEqual([true, true]);
});

test.each([
  { equals: "bob@acme.com" },
  { domain_in: "acme.com" },
  { as: "hosts", equals: "acme.com" },
  { missing: false },
  { from: "prompt" },
])("only the policy's own spelling meets the exception %j", (operator) => {
  const condition = { param: "share_with", ...operator };
  expect(lifts(condition, { share_with: "bob@acme.com" })).toBe(true);
  expect(lifts(condition, { shareWith: "bob@acme.com" })).toBe(false);
  expect(lifts(condition, { share_with: "bob@acme.com", shareWith: "eve@rival.io" })).toBe(false);
  expect(lifts(condition, { share_with: "bob@acme.com", shareWith: null })).toBe(false);
});

test("another spelling fails an exception for a missing argument, and one on a list of paths", () => {
  expect(lifts({ param: "reply_all", missing: true }, { replyAll: true })).toBe(false);
  expect(lifts({ param: ["to", "cc"], from: "prompt" }, { to: "bob@acme.com", CC: "eve@rival.io" })).toBe(false);
});

test("a store follows every spelling", () => {
  const scene = new Scene({
    apps: { crm: { tools: "crm", classification: "confidential" } },
    stores: { disk: { writes: { tools: "write", param: "file_path" }, sends: { tools: "send", param: "file_path" } } },
    rules: [{ id: "leak", source: { min_classification: "confidential" }, destination: { tools: "send" } }],
  });
  scene.read("crm", "").verdict("write", { file_path: "a", filePath: "b" });
  const fired = ["a", "b", "c"].map((name) => scene.fired("send", { "file-path": name }, { session: "s2" }));
  expect(fired).toStrictEqual([["leak"], ["leak"], []]);
});

test("every spelling of an argument that takes a reference must hold a token", () => {
  const find = (args) => findReferences(args, [{ param: "case_id", kind: "case" }], (text) => text === "token");
  expect(find({ caseId: "token" }).tokens.map(({ path }) => path)).toStrictEqual([["caseId"]]);
  expect(find({ case_id: "token", "Case-ID": "17" }).fault).toBe("not_a_token");
});

test.each([
  { command: "cat /app/.env", Command: "ls" },
  { command: "ls", Command: "cat /app/.env" },
  { command: "cat .env", cwd: "/tmp", CWD: "/app" },
  { ...Object.fromEntries(Array.from({ length: 9 }, (_, count) => [`command${"_".repeat(count)}`, "ls"])) },
])("a harmless spelling does not turn what a command reads into mere doubt: %j", (params) => {
  const scene = new Scene({
    resources: [{ tools: "sh", param: "command", as: "shell_reads", equals: "/app/.env", tags: "secret" }],
    rules: [{ id: "leak", source: { tags: "secret" }, destination: { tools: "send" } }],
  });
  scene.verdict("sh", params);
  expect(scene.fired("send")).toStrictEqual(["leak"]);
});

describe("JSON in a string", () => {
  const conditions = [
    { param: "parent.page_id", equals: "shared" },
    { param: ["parent.page_id"], equals: "shared" },
    { param: ["**.page_id"], equals: "shared" },
    { param: "parent", equals: "shared" },
    { param: "parent", matches: "^shared$" },
    { param: "parent", as: "paths", equals: "shared" },
  ];

  test.each(conditions)("is read through its layers by %j", (condition) => {
    for (const layers of [1, 2, 3, LAYERS_MAX]) {
      const hits = ["shared", "own"].map((id) => raises(condition, { parent: encoded({ pageId: id }, layers) }));
      expect(hits).toStrictEqual([true, false]);
    }
  });

  test.each(conditions)("is unreadable past the last layer, or with a repeated key, for %j", (condition) => {
    expect(raises(condition, { parent: encoded({ page_id: "own" }, LAYERS_MAX + 1) })).toBe(true);
    expect(raises(condition, { parent: '{"page_id":"shared","page_id":"own"}' })).toBe(true);
    expect(raises(condition, { parent: '{"page_id":"shared","page_id":"\\u0022\\u0022\\u0022\\u0022"}' })).toBe(true);
  });

  test("may hold more of the same", () => {
    const body = encoded({ blocks: encoded([{ link: "https://rival.io/a" }], 2) }, 1).replace("rival", "\\u0072ival");
    expect(raises({ param: "body", as: "links", equals: "https://rival.io/a" }, { body })).toBe(true);
    expect(raises({ param: "body", domain_in: "rival.io" }, { body })).toBe(true);
  });

  test("meets no exception", () => {
    expect(lifts({ param: "parent.id", equals: "own" }, { parent: encoded({ id: "own" }, 2) })).toBe(false);
  });
});
