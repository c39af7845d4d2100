import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compilePolicy, policyJsonSchema, starterPolicy, validatePolicy } from "../index.ts";

const errorsOf = (input) => validatePolicy(input).errors;
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const rule = (fields) => ({ id: "r", source: { tags: "SSN" }, destination: { exposure: "public" }, ...fields });
const exposing = (fields) => ({ exposure_rules: [{ tools: "t", param: "p", exposure: "public", ...fields }] });

test("each error and warning has its path as data", () => {
  const { errors, problems } = validatePolicy({
    apps: { "a.b": { tools: "t", tool: "u" } },
    rules: [rule({}), rule({ id: "0", source: { apps: ["a.b", "mail"] } })],
  });
  expect(problems).toStrictEqual([
    { path: ["apps", "a.b"], key: "tool", message: errors[0] },
    { path: ["rules", 1, "source", "apps", 1], message: errors[1] },
  ]);
  const valid = validatePolicy({ fail_closed: false });
  expect(valid.problems).toStrictEqual([{ path: ["fail_closed"], message: valid.warnings[0] }]);
});

test("an exposure rule's single path may have the wildcards that a list's may", () => {
  expect(validatePolicy(exposing({ param: "to.*.email", missing: false }))).toMatchObject({ warnings: [] });
  expect(errorsOf(exposing({ param: "**.to.**", missing: false }))).toStrictEqual([
    "exposure_rules[0].param: '**.to.**' may have only one **",
  ]);
});

describe("the normalised form", () => {
  test("an empty policy has every default", () => {
    expect(validatePolicy({ mode: null, apps: null })).toStrictEqual({
      valid: true,
      warnings: [],
      problems: [],
      policy: {
        enabled: true,
        mode: "enforce",
        fail_closed: true,
        principal_scope: "agent_user",
        principal_window_seconds: 3600,
        default_exposure: "internal",
        tag_classifications: {},
        tag_patterns: {},
        apps: {},
        exposure_rules: [],
        rules: [],
      },
    });
  });

  test("lists are trimmed and lose their repeats, and a lone string is a list", () => {
    const { policy } = validatePolicy({
      tag_patterns: { PHI: " MRN\\d+" },
      apps: { constructor: { tools: [" a* ", "a*"], classification: null } },
      ...exposing({ apps: " constructor", domain_not_in: ["@Acme.com", ".acme.com "], equals: null }),
      rules: [rule({ id: "No.Leak" })],
    });
    expect(policy.tag_patterns).toStrictEqual({ PHI: [" MRN\\d+"] });
    expect(Object.entries(policy.apps)).toStrictEqual([
      ["constructor", { tools: ["a*"], routes: [], source_tools: [] }],
    ]);
    expect(policy.exposure_rules).toStrictEqual([
      { tools: ["t"], apps: ["constructor"], param: "p", domain_not_in: ["acme.com"], exposure: "public" },
    ]);
    expect(policy.rules).toStrictEqual([
      {
        id: "No.Leak",
        enabled: true,
        source: { apps: [], classifications: [], tags: ["SSN"] },
        destination: { apps: [], tools: [], exposure: ["public"] },
        action: "block",
        min_approvals: 1,
        approval_ttl_seconds: 3600,
      },
    ]);
    expect(JSON.stringify(validatePolicy(policy).policy)).toBe(JSON.stringify(policy));
  });

  test("the starter policy only monitors, and draws no warning", () => {
    expect(validatePolicy(starterPolicy)).toMatchObject({ valid: true, warnings: [], policy: { mode: "monitor" } });
  });

  test("the JSON Schema requires what validation requires", () => {
    const { rules, exposure_rules } = policyJsonSchema.properties;
    expect(policyJsonSchema.required).toBeUndefined();
    expect(rules.items.required).toContain("id");
    expect(exposure_rules.items.required).toStrictEqual(["exposure"]);
    expect(JSON.stringify(policyJsonSchema)).not.toContain("acceptsLoneItem");
  });

  test("the JSON Schema describes every field", () => {
    const undescribed = [];
    JSON.stringify(policyJsonSchema, (key, value) => {
      if (key === "properties") undescribed.push(...Object.keys(value).filter((name) => !value[name].description));
      return value;
    });
    expect(undescribed).toStrictEqual([]);
  });
});

describe("errors", () => {
  test.each([
    [[], "policy: must be an object (got a list)"],
    [null, "policy: must be an object (got null)"],
    [{ mode: "monitr" }, "mode: must be one of enforce, monitor (got 'monitr'); did you mean 'monitor'?"],
    [{ enabled: "yes" }, "enabled: must be true or false (got 'yes')"],
    [{ session_ttl_seconds: 5 }, "session_ttl_seconds: must be between 60 and 2592000 (got 5)"],
    [{ session_ttl_seconds: 60.5 }, "session_ttl_seconds: must be a whole number (got 60.5)"],
    [{ apps: { a: {} } }, "apps.a: needs at least one of tools or routes"],
    [{ apps: { a: { tools: [" "] } } }, "apps.a.tools[0]: must not be empty"],
    [{ apps: { a: { tools: "x".repeat(201) } } }, "apps.a.tools[0]: longer than 200 characters"],
    [{ apps: { a: { tools: many(51, String) } } }, "apps.a.tools: more than 50 entries"],
    [{ apps: { a: { tools: "t", source_tools: "t" } } }, "apps.a: source_tools has no effect without a classification"],
    [{ apps: { A: { tools: "t" } } }, "apps.A: an app's name must be 1 to 64 lower-case letters, digits or _ . : -"],
    [JSON.parse('{"apps": {"__proto__": {"tools": "t"}}}'), "apps.__proto__: the name '__proto__' is reserved"],
    [{ apps: Object.fromEntries(many(201, (n) => [n, 0])) }, "apps: more than 200 apps"],
    [{ rules: many(501, () => 0) }, "rules: more than 500 rules"],
    [exposing({ tools: [], missing: true }), "exposure_rules[0]: needs tools or apps"],
    [exposing({ equals: 1, in: [1] }), "exposure_rules[0]: needs exactly one operator (got equals, in)"],
    [
      exposing({ equals: 1, exposure: null }),
      "exposure_rules[0].exposure: required (one of external, public, unknown)",
    ],
    [exposing({ equals: 1, param: null }), "exposure_rules[0].param: required"],
    [exposing({ in: "a" }), "exposure_rules[0].in: must be a list (got 'a')"],
    [exposing({ domain_in: [] }), "exposure_rules[0].domain_in: must be a non-empty list of domains"],
    [exposing({ matches: "(" }), /^exposure_rules\[0\]\.matches: invalid regex: missing closing \)/],
    [exposing({ matches: "^(?!int-)" }), /invalid regex.*look-around.*not_matches/],
    [exposing({ matches: "(?<=a)b" }), /invalid regex.*look-around/],
    [exposing({ not_matches: "(a)\\1" }), /invalid regex.*back-references/],
    [exposing({ matches: "a{1000}".repeat(6) }), /invalid regex: too large/],
    [{ rules: [rule(), rule()] }, "rules[r]: duplicate id 'r'"],
    [{ rules: [rule({ id: null })] }, "rules[0].id: required"],
    [{ rules: [rule({ source: { tags: [] } })] }, /^rules\[r\]\.source: .*empty source would match every read/],
    [{ rules: [rule({ destination: null })] }, "rules[r].destination: set at least one of apps, tools or exposure"],
    [
      { apps: { gmail: { tools: "t" } }, rules: [rule({ source: { apps: "gmial" } })] },
      "rules[r].source.apps[0]: unknown app 'gmial' (define it under apps); did you mean 'gmail'?",
    ],
    [{ rules: [rule({ source: { apps: "constructor" } })] }, /unknown app 'constructor'/],
    [{ rulez: [] }, /^policy: unknown field 'rulez' \(allowed: .*\); did you mean 'rules'\?$/],
    [JSON.parse('{"__proto__": {}}'), /^policy: unknown field '__proto__'/],
    [{ tag_patterns: { PHI: "x*" } }, /^tag_patterns\.PHI\[0\]: matches the empty string/],
    [{ tag_patterns: { PHI: "\\b" } }, /matches the empty string/],
    [{ tag_patterns: { unscanned: "x" } }, "tag_patterns.unscanned: the name 'unscanned' is reserved"],
    [{ tag_patterns: Object.fromEntries(many(51, (n) => [n, "x"])) }, "tag_patterns: more than 50 tags"],
    [
      { tag_patterns: Object.fromEntries(many(3, (n) => [n, many(34, String)])) },
      "tag_patterns: more than 100 patterns in all",
    ],
  ])("case %#", (input, error) => {
    expect(errorsOf(input)).toStrictEqual([typeof error === "string" ? error : expect.stringMatching(error)]);
  });

  test("one error hides no other", () => {
    const errors = errorsOf({
      rulez: [],
      mode: "loud",
      apps: { A: { tool: "t", exposure: "far" } },
      ...exposing({ matches: "(", equals: 1, extra: 1 }),
      rules: [rule({ action: 1, source: { apps: ["nope"], tags: [1] } })],
    });
    expect(errors.map((error) => error.split(":")[0]).sort()).toStrictEqual([
      "apps.A",
      "apps.A",
      "apps.A",
      "apps.A.exposure",
      "exposure_rules[0]",
      "exposure_rules[0]",
      "exposure_rules[0].matches",
      "mode",
      "policy",
      "rules[r].action",
      "rules[r].source.apps[0]",
      "rules[r].source.tags[0]",
    ]);
  });

  test("a flood of errors is cut short, and says so", () => {
    const junk = many(50, () => 0);
    const source = { apps: junk, classifications: junk, tags: junk };
    const rules = many(500, (n) => ({ id: `r${n}`, source, destination: { apps: junk, tools: junk, exposure: junk } }));
    for (const input of [{ rules }, Object.fromEntries(many(200_000, (n) => [`k${n}`, 0]))]) {
      expect(errorsOf(input).slice(200)).toStrictEqual(["policy: more than 200 errors; the rest are not shown"]);
    }
  });

  test("any JSON in any place of a policy is either refused or compiles and validates again unchanged", () => {
    const pathsIn = (value) =>
      typeof value === "object"
        ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((path) => [key, ...path])])
        : [];
    const { policy: normalised } = validatePolicy(starterPolicy);
    const property = fc.property(
      fc.constantFrom(...pathsIn(normalised)),
      fc.jsonValue({ maxDepth: 2 }),
      (path, junk) => {
        const input = structuredClone(normalised);
        path.slice(0, -1).reduce((parent, key) => parent[key], input)[path.at(-1)] = junk;
        const result = validatePolicy(input);
        if (!result.valid) return void expect(result.errors).not.toHaveLength(0);
        expect(validatePolicy(compilePolicy(result.policy).policy)).toStrictEqual(result);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
