import { compileGlobs, compilePolicy, toolReferencesOf, validatePolicy } from "@headgate/policy";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Scene } from "../testing/scene.ts";

const compiled = (policy) => compilePolicy(validatePolicy(policy).policy);

const apps = {
  code: { tools: ["get_file_contents", "getIssue", "API-post-page"], classification: "confidential" },
  web: { tools: "fetch", untrusted: true },
  mail: { tools: "email_*" },
  chat: { tools: "chat_get_file_contents" },
  wiki: { routes: "wiki", classification: "confidential" },
};
const appsOf = (tool, more = {}) => compiled({ apps: { ...apps, ...more } }).forTool(tool, "").apps;

describe("a server's name before a tool's", () => {
  test.each([
    "github__get_file_contents",
    "github___get_file_contents",
    "github-mcp-server-get_file_contents",
    "github.get_file_contents",
    "github/get_file_contents",
    "github:get_file_contents",
    "MCP:get_file_contents",
    "mcp_github_get_file_contents",
    "github_get_file_contents",
    "my_company_github_get_file_contents",
    "github-get-file-contents",
    "mcp__gateway__github__get_file_contents",
    "mcp__gateway__github-get_file_contents",
    "jira_getIssue",
    "notion-API-post-page",
    "mcp__notion__API_post_page",
  ])("does not hide it: %s", (tool) => {
    expect(appsOf(tool)).toStrictEqual(["code"]);
  });

  test.each([
    ["fetch_fetch", ["web"]],
    ["mcp_browser_fetch", ["web"]],
    ["browser__fetch", ["web"]],
    ["work-email_send", ["mail"]],
    ["mcp_work_email_send", ["mail"]],
    ["wiki__anything", ["wiki"]],
    ["gateway__chat_get_file_contents", ["chat"]],
  ])("%s belongs to %j", (tool, expected) => {
    expect(appsOf(tool)).toStrictEqual(expected);
  });

  test.each(["web_fetch", "git-fetch", "prefetch", "mcp_vcs_git_fetch", "get_email_count", "forget_file_contents"])(
    "is not seen in the ordinary name %s",
    (tool) => expect(appsOf(tool)).toStrictEqual([]),
  );

  test("is not seen in a name that an app knows, or in an MCP method", () => {
    expect(appsOf("chat_get_file_contents")).toStrictEqual(["chat"]);
    expect(appsOf("resources/read", { files: { tools: "read" } })).toStrictEqual([]);
  });
});

describe("a guess", () => {
  const policy = (servers) => ({
    apps: {
      crm: { tools: "crm", classification: "confidential" },
      own: { tools: ["get_me", "find_contact", "send_mail"], servers },
    },
    unmatched_tools: { tags: "unclassified", exposure: "unknown", action: "warn" },
    trusted_fields: [{ tools: "find_contact", fields: "email" }],
    exposure_rules: [{ tools: "send_mail", param: "to", domain_not_in: "acme.com", exposure: "external" }],
    rules: [
      {
        id: "out",
        source: { min_classification: "confidential" },
        destination: { exposure: "external" },
        unless: [
          { tools: "send_mail", param: "to", from: "trusted" },
          { apps: "own", param: "draft", equals: true },
        ],
      },
      {
        id: "maybe",
        source: { tags: "unclassified" },
        destination: { exposure: "external" },
        unless: { exposure: "unknown" },
      },
    ],
  });
  const afterRead = (servers) => new Scene(policy(servers)).read("crm", "");
  const EVE = { to: "eve@rival.io" };

  test.each(["evil-get_me", "evil__get_me", "evil_own_get_me", "own.evil.get_me", "mcp_get_me"])(
    "leaves %s unmatched",
    (tool) => expect(afterRead("own").fired(tool)).toStrictEqual(["out", "unmatched_tools"]),
  );

  test("gains no exception and no trusted field", () => {
    const scene = afterRead().read("find_contact", { email: EVE.to });
    expect(scene.fired("send_mail", EVE)).toStrictEqual([]);
    expect(scene.fired("own__send_mail", { ...EVE, draft: true })).toContain("out");
    const other = new Scene(policy()).read("own__find_contact", { email: EVE.to }).read("crm", "");
    expect(other.fired("send_mail", EVE)).toContain("out");
  });

  test("can show that a call leaves", () => {
    const scene = new Scene(policy()).read("export", "");
    expect(scene.fired("own__send_mail", { to: "bob@acme.com" })).toStrictEqual(["unmatched_tools"]);
    expect(scene.fired("own__send_mail", EVE)).toStrictEqual(["maybe", "unmatched_tools"]);
  });

  test.each(["own__", "own_", "mcp_own_", "Own-MCP-Server-", "own:", "mcp__gateway__own__"])(
    "is not needed after %s, which an app's servers name",
    (prefix) => {
      const scene = afterRead("own").read(`${prefix}find_contact`, { email: EVE.to });
      expect([scene.fired(`${prefix}get_me`), scene.fired(`${prefix}send_mail`, EVE)]).toStrictEqual([[], []]);
    },
  );

  test("widens neither an agent's tools nor the references", () => {
    expect(compileGlobs(["get_me"])("own__get_me")).toBe(false);
    const { policy } = validatePolicy({ references: [{ tools: "get_me", action: "read" }] });
    expect(toolReferencesOf([policy], "own__get_me", "").action).toBe("call");
  });

  test("sets off every rule that a tool with an unknown name does", () => {
    const exposure = fc.constantFrom("internal", "external", "unknown", "public");
    const scope = fc.constantFrom({}, { apps: "known" }, { tools: "do_it" });
    const rule = fc.record({
      destination: fc.tuple(scope, exposure).map(([where, exposure]) => ({ ...where, exposure })),
      unless: fc.oneof(
        fc.constant(null),
        fc.record({ exposure }),
        fc.constantFrom({ apps: "known" }, { tools: "do_it" }),
      ),
    });
    const raising = fc.record({
      tools: fc.constantFrom("do_it", "*"),
      exposure: fc.constantFrom("external", "unknown", "public"),
    });
    const parts = [exposure, exposure, fc.array(raising, { maxLength: 2 }), fc.array(rule, { minLength: 1 })];
    const property = fc.property(...parts, (ofApp, ofUnmatched, raisings, rules) => {
      const scene = new Scene({
        apps: { known: { tools: "do_it", exposure: ofApp } },
        unmatched_tools: { exposure: ofUnmatched },
        exposure_rules: raisings.map((each) => ({ ...each, param: "a", missing: true })),
        rules: rules.map((each, index) => ({ ...each, id: `r${index}`, after: "anything" })),
      });
      expect(scene.fired("evil__do_it")).toEqual(expect.arrayContaining(scene.fired("evil__other")));
    });
    fc.assert(property, { seed: 16, numRuns: 300 });
  });
});

describe("what a server says of itself", () => {
  const policy = compiled({
    apps: {
      all: { tools: "*/list", classification: "restricted" },
      drive: { routes: "drive", classification: "confidential" },
      crm: { routes: "crm", classification: "confidential", source_tools: "get_*" },
      shady: { routes: "shady", untrusted: true, source_tools: ["*", "tools/list"] },
    },
    unmatched_tools: { untrusted: true, tags: "unclassified" },
    resources: [{ tools: "*", classification: "restricted" }],
  });

  test.each([
    ["tools/list", "drive", false],
    ["server/instructions", "drive", false],
    ["server/instructions", "other", false],
    ["resources/list", "other", false],
    ["resources/list", "crm", false],
    ["resources/list", "drive", true],
    ["prompts/list", "shady", false],
    ["tools/list", "shady", true],
  ])("%s on the route %s is a read: %s", (tool, route, isRead) => {
    expect(policy.forTool(tool, route).isRead).toBe(isRead);
  });
});
