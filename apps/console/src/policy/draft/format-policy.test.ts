import { readFileSync } from "node:fs";
import { UNPRINTABLE } from "@headgate/common/invisible-characters";
import { policyJsonSchema, starterPolicy, validateStoredPolicy } from "@headgate/policy";
import { parsePolicyText } from "@headgate/policy/file";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PACK_TEXTS } from "../../../../cli/src/packs/built-in.ts";
import { makePolicy } from "../../../../cli/src/packs/making.ts";
import { formatPolicy } from "./format-policy.ts";
import { parseDraft } from "./parse-draft.ts";

/** As the server stores it and sends it. */
const stored = (input) => JSON.stringify(validateStoredPolicy(input).policy);
const textOf = (input) => formatPolicy(JSON.parse(stored(input)), policyJsonSchema);
const inFile = (path) => parsePolicyText(readFileSync(new URL(`../../../../../${path}`, import.meta.url)));

function expectSameAfterWriting(input) {
  const text = textOf(input);
  expect(stored(JSON.parse(parseDraft(text).json))).toBe(stored(input));
  expect(stored(parsePolicyText(Buffer.from(text)))).toBe(stored(input));
  expect(text.replaceAll("\n", "").match(UNPRINTABLE)).toBe(null);
}

test("defaults and empty lists are left out, but for the mode and each action", () => {
  const rule = { id: "no", after: "anything", destination: { tools: "*_post" }, when: { param: "to", equals: "off" } };
  expect(textOf({ session_ttl_seconds: 60, apps: { crm: { tools: "crm_*" } }, rules: [rule] })).toBe(`mode: enforce
session_ttl_seconds: 60

apps:
  crm:
    tools: [crm_*]

rules:
  - id: "no"
    after: anything
    destination:
      tools: ["*_post"]
    when:
      - param: [to]
        equals: "off"
    action: block
`);
});

test("the starter, the packs, AgentDojo's policy and one with references mean the same once written", async () => {
  const names = [...PACK_TEXTS.keys()];
  const recipes = [...names.map((name) => [name]), names].map((pack) => ({ domain: ["acme.com"], pack, set: {} }));
  const packs = await Promise.all(recipes.map(async (recipe) => (await makePolicy(recipe, ".")).written));
  const files = ["policies/agentdojo.json", "examples/mandates/policy.yaml"].map(inFile);
  for (const policy of [starterPolicy, ...files, ...packs]) expectSameAfterWriting(policy);
});

test("fail_closed and a session's lifetime are written only where the policy departs from the defaults", () => {
  expect(textOf({})).toBe("mode: enforce\n");
  expect(textOf(starterPolicy)).not.toMatch(/fail_closed|session_ttl/);
  expect(textOf({ fail_closed: false, session_ttl_seconds: 3600 })).toBe(
    "mode: enforce\nfail_closed: false\nsession_ttl_seconds: 3600\n",
  );
});

const PIECES =
  "a|no|Off|null|true|1e3|007|<<|__proto__|default|mode| |: | #|, |[|]|{|*|&|- |'|\"|\\| //| /*|“|\n|\t|\r|\0|\u00a0|\u0085|\u202e|\u2028|\ufeff|\ufffd|é|😀|\u{e0041}";
const text = fc.array(fc.constantFrom(...PIECES.split("|")), { minLength: 1, maxLength: 4 }).map((all) => all.join(""));
const word = text.filter((each) => each.trim() !== "");
const some = (fields, required = []) => fc.record(fields, { requiredKeys: required, noNullPrototype: true });
const few = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 2 });
const value = fc.oneof(text, fc.boolean(), fc.double({ noNaN: true, noDefaultInfinity: true }));
const condition = fc.oneof(
  some({ param: fc.constant("to"), equals: value }, ["param", "equals"]),
  some({ param: fc.constant("to"), in: few(value, 1) }, ["param", "in"]),
);
const rule = some(
  {
    after: fc.constant("anything"),
    destination: some({ tools: few(word, 1), apps: few(fc.constant("7")) }, ["tools"]),
    enabled: fc.boolean(),
    message: text,
    when: few(condition, 1),
    unless: some({ agents: few(word, 1), tools: few(word) }, ["agents"]),
    safe_alternatives: few(word),
    min_approvals: fc.constantFrom(1, 2),
  },
  ["after", "destination"],
);
const app = some({ tools: few(word, 1), routes: few(word), untrusted: fc.boolean(), description: text }, ["tools"]);
const policy = some(
  {
    apps: some({ crm: app, 7: app, mode: app, enabled: app }, ["7"]),
    description: text,
    enabled: fc.boolean(),
    principal_scope: fc.constantFrom("agent_user", "off"),
    tag_classifications: fc.dictionary(word, fc.constant("restricted"), { maxKeys: 2 }),
    unmatched_tools: some({ untrusted: fc.boolean(), action: fc.constant("block") }),
    resources: fc.constant([]),
    stores: fc.constant({}),
    rules: few(rule).map((rules) => rules.map((each, index) => ({ id: `${index}`, ...each }))),
  },
  ["apps"],
);

test("any policy means the same once written, whatever its names and values", () => {
  const valid = policy.filter((input) => validateStoredPolicy(input).valid);
  fc.assert(fc.property(valid, expectSameAfterWriting), { seed: 8, numRuns: 300 });
});

test.for(["session_ttl_seconds: .inf", "apps: !!set {}", "description: !!timestamp 2026-01-01"])(
  "%j, which the command refuses, is not sent as another value",
  (text) => {
    expect(validateStoredPolicy(parsePolicyText(Buffer.from(text))).valid).toBe(false);
    expect(parseDraft(text)).toMatchObject({ kind: "unreadable", message: expect.stringContaining("cannot hold") });
  },
);
