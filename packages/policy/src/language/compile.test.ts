import { describe, expect, test, vi } from "vitest";
import { compilePolicy, POLICY_LIMITS, starterPolicy, validateStoredPolicy } from "../index.ts";

const compile = (input) => compilePolicy(validateStoredPolicy(input).policy);

describe("placing a call", () => {
  const flow = (id, destination, fields) => ({ id, source: { tags: "SSN" }, destination, ...fields });
  const policy = compile({
    tag_classifications: { PII: "internal" },
    apps: {
      vault: { routes: "Vault-MCP", classification: "restricted", source_tools: "*get*" },
      docs: { tools: "docs_*", classification: "internal" },
      shared: { tools: "*_share", exposure: "external" },
    },
    exposure_rules: [
      { apps: "docs", param: "to", missing: false, exposure: "external" },
      { apps: "vault", tools: "docs_*", param: "open", equals: true, exposure: "public" },
    ],
    rules: [
      flow("both", { apps: "docs", tools: "*_share" }),
      flow("outside", { exposure: "external" }),
      flow("off", { apps: "docs" }, { enabled: false }),
      flow("tool", { tools: "*_share", exposure: ["public", "external"] }),
      flow("app", { apps: ["docs", "shared"] }),
    ],
  });

  test.each([
    ["docs_get", "", ["docs"], "internal"],
    ["docs_get", "vault-mcp", ["vault", "docs"], "restricted"],
    ["docs_put", "vault-mcp", ["vault", "docs"], "internal"],
    ["mcp__VAULT-mcp__docs_get", "", ["vault", "docs"], "restricted"],
    ["mcp__vault-mcp__get", "other", ["vault"], "restricted"],
    ["x_share", "", ["shared"], null],
    ["constructor", "__proto__", [], null],
  ])("%s by route %j", (tool, route, apps, classification) => {
    expect(policy.forTool(tool, route)).toMatchObject({ apps, classification });
  });

  test.each([
    ["docs_share", "external", ["both", "outside", "tool", "app"]],
    ["docs_share", "public", ["both", "tool", "app"]],
    ["docs_get", "internal", ["app"]],
    ["x_share", "internal", ["app"]],
    ["other", "public", []],
  ])("rules for %s at %s", (tool, exposure, ids) => {
    const rules = policy.forTool(tool, "").rulesFor(exposure);
    expect(rules.map(({ id }) => id)).toStrictEqual(ids);
  });

  test("the highest exposure wins, and arguments are loaded once or not at all", () => {
    const args = vi.fn(() => ({ to: "x", open: true }));
    expect(policy.forTool("x_share", "").exposureOf(args)).toBe("external");
    expect(args).toHaveBeenCalledTimes(0);
    expect(policy.forTool("docs_put", "").exposureOf(args)).toBe("public");
    expect(args).toHaveBeenCalledTimes(1);
    expect(policy.forTool("docs_put", "").exposureOf(() => ({ to: "x" }))).toBe("external");
  });

  test("placements are cached, up to a bound", () => {
    const first = policy.forTool("docs_get", "");
    expect(policy.forTool("docs_get", "")).toBe(first);
    for (let n = 0; n <= POLICY_LIMITS.cachedToolsMax; n++) policy.forTool(`tool_${n}`, "");
    expect(policy.forTool("docs_get", "")).not.toBe(first);
  });

  test("a policy's tag classes override the built-in ones", () => {
    expect(Object.fromEntries(policy.tagClassifications)).toMatchObject({ PII: "internal", SSN: "restricted" });
  });
});

describe("operators", () => {
  function hits(condition, args, resource) {
    const policy = compile({ exposure_rules: [{ tools: "t", param: "p", exposure: "public", ...condition }] });
    return policy.forTool("t", "").exposureOf(() => args, resource) === "public";
  }

  test.each([
    [
      { equals: false },
      [false, 0, "0", " FALSE ", "no", "off", "N", "f", "ｆａｌｓｅ", "fal\u200bse", [true, { a: false }], "[false]"],
      [true, "", "maybe", 2, null, [], { false: true }],
    ],
    [{ not_equals: true }, [false, "", "maybe", "ｔｒｕｅ", [true, 2]], [true, 1, "Yes", "on", null, {}]],
    [{ equals: 1000 }, [1000, "1000.0", " 1E3 ", "+1_000"], ["0x3e8", "1,000", "1000a"]],
    [{ equals: 0 }, [-0, ".0"], [false, "", " "]],
    [{ in: ["Anyone", "7", "true"] }, [" anyone\n", 7, true, '["anyone"]'], ["any one", "7.0", 1]],
    [{ not_in: ["team", 7] }, ["other", ["team", "other"]], [["TEAM", "7.0", null], []]],
    [
      { matches: "^ext-.*s$" },
      ["ext-sales", "ext-sales\n", "\u200bext-sales", '["ext-sales"]'],
      ["EXT-sales", "a ext-s"],
    ],
    [{ matches: "^True$|z" }, [true, `${"a".repeat(5000)}z`], ["true", false]],
    [{ not_matches: "^int-\\w+$" }, ["ext-a", "int-a\n", ["int-a", 5]], ["int-a", null, []]],
    [{ missing: true }, [null], ["", false, [], {}]],
    [{ missing: false }, ["", 0, [], {}], [null]],
    [
      { domain_not_in: ["acme.com", "Bücher.example", "10.0.0.1"] },
      ["a@notacme.com", "acme.com.rival.io", "a@@acme.com", "http://10.0.0.2"],
      ["a@eu.acme.com", "a@xn--bcher-kva.example", "https://bücher.example", "http://0xa000001/", "hello", 7],
    ],
    [
      { domain_in: ["rival.io", "corp.rivalnet", "*.other.io"] },
      ["a@x.rival.io", "a@@acme.com", "https://acme.com\\@other.io", "ask a@corp.rivalnet today"],
      ["a@acme.com", "a@x.other.io"],
    ],
  ])("%j", (condition, hitting, missing) => {
    expect(hitting.filter((p) => !hits(condition, { p }))).toStrictEqual([]);
    expect(missing.filter((p) => hits(condition, { p }))).toStrictEqual([]);
  });

  test.each([
    ["a.1.b", { a: [0, { b: "x" }] }, true],
    ["a.0", { a: { 0: "x" } }, true],
    ["a.b", { a: '{"b": "x"}' }, true],
    ["a.b", { a: [{ b: "x" }] }, true],
    ["a.*.b", { a: [{ b: "x" }] }, true],
    ["**.b", { a: [{ c: { b: "x" } }] }, true],
    ["a.b", { "a.b": "x" }, true],
    ["a.b", { "a.b.c": "x", "a.c": "x" }, false],
    ["a.0.b", { a: { b: "x" } }, true],
    ["a.length", { a: [] }, false],
    ["constructor", {}, false],
    ["A", { a: "x" }, true],
    ["*", { a: [{ b: false }] }, true],
    ["*", { a: [null], b: {} }, false],
    ["$resource", { $resource: "x" }, false],
  ])("param %s in %j", (param, args, isPresent) => {
    expect([param, [param]].map((each) => hits({ param: each, missing: false }, args))).toStrictEqual([
      isPresent,
      isPresent,
    ]);
  });

  test.each([
    ["a.b", { a: { b: "x" } }, false],
    ["a.*.b", { a: [{ b: "x" }] }, false],
    ["**.b", { a: [{ b: "x" }] }, false],
    ["a", { a: ["x"] }, false],
    ["a.b", { a: [{ b: "x" }] }, true],
    ["a.b", { "a.b": "x" }, true],
    ["a.b", { a: { b: "x" }, "a.b": null }, true],
    ["a.0.b", { a: { b: "x" } }, true],
  ])("param %s in %j may be missing: %s", (param, args, isMissing) => {
    expect([param, [param]].map((each) => hits({ param: each, missing: true }, args))).toStrictEqual([
      isMissing,
      isMissing,
    ]);
  });

  test.each([[{ to: [{ email: "eve@rival.io" }] }], [{ to: { email: "bob@acme.com" }, "to.email": "eve@rival.io" }]])(
    "a single path finds the outsider in %j",
    (args) => expect(hits({ param: "to.email", domain_not_in: "acme.com" }, args)).toBe(true),
  );

  test("a value found only inside a string of JSON may also be missing", () => {
    expect(hits({ param: "a.b", missing: true }, { a: '{"b": "x"}' })).toBe(true);
  });

  test("$resource is the capability's resource", () => {
    expect(hits({ param: "$resource", domain_not_in: "acme.com" }, {}, "https://rival.io/x")).toBe(true);
  });

  test("* takes addresses but not URLs", () => {
    expect(hits({ param: "*", domain_not_in: "acme.com" }, { url: "https://rival.io/x" })).toBe(false);
  });
});

test.each([
  ["github.create_repository", {}, "public", ["confidential-to-public", "regulated-pii-anywhere-out"]],
  ["github_update_repo", {}, "internal", []],
  ["send_email", { to: "eve@rival.io" }, "external", ["customer-data-external", "regulated-pii-anywhere-out"]],
  ["slack_post_message", { channel: "general" }, "internal", ["confidential-to-chat"]],
])("the starter policy places %s", (tool, args, exposure, ids) => {
  const toolPolicy = compile(starterPolicy).forTool(tool, "");
  expect(toolPolicy.exposureOf(() => args)).toBe(exposure);
  expect(toolPolicy.rulesFor(exposure).map(({ id }) => id)).toStrictEqual(ids);
});
