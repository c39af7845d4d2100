import { expect, test } from "vitest";
import { validatePolicy } from "../../index.ts";

const rule = (fields) => ({ rules: [{ id: "r", after: "anything", destination: { tools: "x" }, ...fields }] });
const one = { param: "a", equals: 1 };

test.each([
  [rule({ when: { equals: 1 } }), "rules[r].when[0].param: required"],
  [rule({ when: { ...one, from: "prompt" } }), "rules[r].when[0]: needs exactly one operator (got equals, from)"],
  [
    rule({ when: { param: "a", from: "user" } }),
    "rules[r].when[0].from[0]: must be one of prompt, trusted, untrusted, nowhere (got 'user')",
  ],
  [rule({ when: { param: "a[].b", equals: 1 } }), "rules[r].when[0].param[0]: must be keys with dots between"],
  [rule({ unless: { description: "x" } }), "rules[r].unless[0]: an empty exception would lift every call"],
  [rule({ unless: { tools: "x", param: "a" } }), "rules[r].unless[0]: needs exactly one operator"],
  [rule({ unless: { apps: "nope" } }), "rules[r].unless[0].apps[0]: unknown app 'nope'"],
  [rule({ when: { result: "a", ...one } }), "rules[r].when[0]: unknown field 'result'"],
  [
    { exposure_rules: [{ tools: "x", param: "a", from: "prompt", equals: 1, exposure: "public" }] },
    "exposure_rules[0]: unknown field 'from'",
  ],
  [{ resources: [{ tools: "x", ...one }] }, "resources[0]: needs a label"],
  [{ resources: [{ untrusted: true }] }, "resources[0]: needs tools or apps"],
  [
    { resources: [{ tools: "x", untrusted: true, result: "a", ...one }] },
    "resources[0]: takes param or result, not both",
  ],
  [
    { resources: [{ tools: "x", untrusted: true, access: "send", unless: { result: "a", equals: 1 } }] },
    "resources[0]: a call is judged before it has a result",
  ],
  [{ stores: { disk: { writes: { tools: "x", param: "a" } } } }, "stores.disk: needs writes, and reads or sends"],
  [{ trusted_fields: [{ tools: "x" }] }, "trusted_fields[0].fields: required"],
  [rule({ unless: Array(21).fill(one) }), "rules[r].unless: more than 20 exceptions"],
  [
    { rules: Array(201).fill({ when: Array(10).fill(one) }) },
    "policy: more than 2000 conditions and exceptions in all",
  ],
])("case %#", (policy, start) => {
  expect(validatePolicy(policy).errors.map((error) => error.slice(0, start.length))).toStrictEqual([start]);
});

test.each([
  [rule({ after: "untrusted" }), "rules[r].after: the rule can never fire: no app or resource is marked untrusted"],
  [{ trusted_domains: "acme.com" }, "trusted_domains: has no effect, as no rule has a condition with from or not_from"],
])("warning %#", (policy, warning) => {
  expect(validatePolicy(policy).warnings).toStrictEqual([warning]);
});

test("a normalised policy normalises to itself", () => {
  const { policy } = validatePolicy({
    ...rule({ when: one, unless: { when: { param: "a", from: "prompt" } } }),
    exposure_rules: [{ tools: "x", param: ["a", "b"], equals: 1, exposure: "unknown" }],
    resources: [{ tools: "x", untrusted: true }],
    stores: { disk: { writes: { tools: "x", param: "a" }, reads: { tools: "y", result: "a" } } },
    trusted_fields: [{ tools: "x", fields: "a" }],
  });
  expect(validatePolicy(JSON.parse(JSON.stringify(policy))).policy).toStrictEqual(policy);
});
