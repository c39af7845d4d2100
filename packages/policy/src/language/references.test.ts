import { describe, expect, test } from "vitest";
import { toolReferencesOf, validatePolicy } from "../index.ts";

const ISSUER = { tools: "list", issues: [{ field: "items.*.id", kind: "case", labels: "PAYMENT" }] };
const TAKER = { tools: "open", takes: [{ param: "id", kind: "case" }] };
const rule = (fields) => ({
  id: "r",
  source: { reference_labels: "PAYMENT" },
  destination: { tools: "open" },
  ...fields,
});
const taking = (param) => ({ references: [{ tools: "open", takes: [{ param, kind: "case" }] }] });

describe("the normalised form", () => {
  test("lone strings become lists, and a second pass changes nothing", () => {
    const { policy, warnings } = validatePolicy({
      references: [ISSUER, { ...TAKER, routes: " desk", action: "read", resource_kind: null }],
      rules: [rule({ safe_alternatives: "count" })],
    });
    expect(policy.references).toStrictEqual([
      { tools: ["list"], routes: [], takes: [], issues: [{ field: "items.*.id", kind: "case", labels: ["PAYMENT"] }] },
      { tools: ["open"], routes: ["desk"], action: "read", takes: [{ param: "id", kind: "case" }], issues: [] },
    ]);
    const [{ source, safe_alternatives }] = policy.rules;
    expect([source.reference_labels, safe_alternatives, warnings]).toStrictEqual([["PAYMENT"], ["count"], []]);
    expect(JSON.stringify(validatePolicy(policy).policy)).toBe(JSON.stringify(policy));
  });

  test.each([undefined, null])("a policy whose fields for references are %s is stored without them", (unset) => {
    const rules = [rule({ source: { tags: "SSN", reference_labels: unset }, safe_alternatives: unset })];
    expect(JSON.stringify(validatePolicy({ references: unset, rules }).policy)).toBe(
      JSON.stringify({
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
        rules: [
          {
            id: "r",
            enabled: true,
            source: { apps: [], classifications: [], tags: ["SSN"] },
            destination: { apps: [], tools: ["open"], exposure: [] },
            action: "block",
            min_approvals: 1,
            approval_ttl_seconds: 3600,
          },
        ],
      }),
    );
  });
});

test.each([
  [{ references: [{ action: "read" }] }, "references[0]: needs at least one of tools or routes"],
  [{ references: [{ tools: "open", takes: [] }] }, "references[0]: needs at least one of takes, issues, action or"],
  [{ references: [{ ...TAKER, take: [] }] }, "did you mean 'takes'?"],
  [{ references: [{ tools: "open", takes: [{ param: "id" }] }] }, "references[0].takes[0].kind"],
  [{ references: [{ tools: "list", issues: [{ kind: "case" }] }] }, "references[0].issues[0].field"],
  [{ references: Array(201).fill(TAKER) }, "200"],
  [{ references: [{ ...TAKER, takes: Array(51).fill(TAKER.takes[0]) }] }, "50"],
  ...["items[0].id", "$.id", "a..b", "id.", "id*"].map((param) => [taking(param), "must be keys with dots between"]),
  [{ rules: [rule({ source: { reference_labels: "PAYMENT", tags: "SSN" } })] }, "give it a rule of its own"],
  [{ rules: [rule({ source: { reference_labels: [] } })] }, "rules[r].source: set at least one of"],
  [{ rules: [rule({ safe_alternatives: [""] })] }, "rules[r].safe_alternatives[0]"],
])("error %#", (policy, phrase) => {
  expect(validatePolicy(policy).errors).toStrictEqual([expect.stringContaining(phrase)]);
});

describe("warnings", () => {
  const warningsOf = (fields) => validatePolicy({ references: [ISSUER, TAKER], ...fields }).warnings;
  const to = (exposure, fields) => rule({ destination: { exposure }, ...fields });
  const apps = { partner: { tools: "open", exposure: "external" }, web: { tools: "post", exposure: "public" } };

  test.each([
    [
      { references: [ISSUER, { tools: "open", takes: [{ param: "id", kind: "cases" }] }] },
      "references[1].takes[0].kind: nothing issues the kind 'cases', so this argument is always refused; did you mean 'case'?",
    ],
    [
      { rules: [rule({ source: { reference_labels: "PAYMENTS" } })] },
      "rules[r].source.reference_labels[0]: nothing issues the label 'PAYMENTS'; did you mean 'PAYMENT'?",
    ],
    [{ rules: [rule({ destination: { tools: "list" } })] }, "can never fire: none of these tools takes a reference"],
    [
      { apps, rules: [rule({ destination: { apps: "web" } })] },
      "can never fire: none of these tools takes a reference",
    ],
    [{ references: [ISSUER], apps, rules: [to("public")] }, "can never fire: none of these tools takes a reference"],
    [
      { apps, rules: [to("external"), to("public", { id: "p", source: { tags: "SSN" } })] },
      "does not include 'public'",
    ],
    [
      { apps, rules: [to("external", { source: { tags: "SSN" } }), to("public", { id: "p" })] },
      "does not include 'public'",
    ],
  ])("warns: %j", (fields, phrase) => {
    expect(warningsOf(fields)).toStrictEqual([expect.stringContaining(phrase)]);
  });

  test.each([
    { rules: [rule({ source: { reference_labels: "PAYMENTS" }, enabled: false })] },
    { rules: [rule({ destination: { tools: "op*" } })] },
    { apps, rules: [rule({ destination: { apps: "partner" } })] },
    { apps, rules: [to("external"), to("public", { id: "p" })] },
    { references: [ISSUER, { routes: "desk", takes: TAKER.takes }], rules: [rule()] },
  ])("is silent: %j", (fields) => {
    expect(warningsOf(fields)).toStrictEqual([]);
  });
});

test.each([
  ["open", "desk", ["write", "case", ["id", "parent", "any"]]],
  ["OPEN", "Desk", ["write", "case", ["id", "parent", "any"]]],
  ["open", "shop", ["read", "case", ["parent"]]],
  ["list", "desk", ["call", "", ["any"]]],
  ["list", "shop", ["call", "", []]],
])("%s on %s has the takes of every entry that matches, and the first names", (tool, route, expected) => {
  const takes = (param) => [{ param, kind: "case" }];
  const references = [
    { tools: "op*", routes: "desk", action: "write", takes: takes("id") },
    { tools: "open", action: "read", resource_kind: "case", takes: takes("parent") },
    { routes: "desk", takes: takes("any") },
  ];
  const signature = toolReferencesOf([validatePolicy({ references }).policy], tool, route);
  expect([signature.action, signature.resourceKind, signature.takes.map(({ param }) => param)]).toStrictEqual(expected);
});
