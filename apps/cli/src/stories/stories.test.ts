import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "@commander-js/extra-typings";
import { afterAll, expect, test, vi } from "vitest";
import { addPolicyTest } from "../commands/policy-test.ts";

const folder = mkdtempSync(join(tmpdir(), "headgate-stories-"));
const printed = vi.spyOn(console, "log").mockImplementation(() => {});
vi.spyOn(console, "error").mockImplementation(() => {});
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, text, encoding = "utf8") {
  writeFileSync(join(folder, name), text, encoding);
  return join(folder, name);
}

saved(
  "policy.yaml",
  `mode: monitor
tag_patterns: { PHI: 'MRN-\\d{8}' }
apps:
  crm: { tools: crm_*, routes: "007", classification: confidential }
  mail: { tools: mail_* }
exposure_rules:
  - { apps: mail, param: to, domain_not_in: acme.com, exposure: external }
  - { apps: mail, param: $resource, equals: list, exposure: public }
rules:
  - { id: hold, source: { apps: crm }, destination: { exposure: [external, public] }, action: require_approval, min_approvals: 2 }
  - { id: flag, source: { apps: crm }, destination: { apps: mail }, action: warn }
  - { id: tagged, source: { tags: [PHI, credit_card] }, destination: { tools: [mail_*, crm_*] } }
  - { id: counted, source: { reference_labels: COUNT }, destination: { apps: crm } }
  - { id: unused, enabled: false, source: { apps: crm }, destination: { apps: crm } }
`,
);

const OUT = "call: mail_send, args: { to: eve@rival.io }";
const stories = (text, name = "a.yaml") => saved(name, `policy: policy.yaml\nstories:\n${text}`);

async function run(...args) {
  printed.mockClear();
  const program = new Command().exitOverride().configureOutput({ writeErr() {} });
  addPolicyTest(program);
  const outcome = await program.parseAsync(["test", ...args], { from: "user" }).then(
    () => ({ code: process.exitCode ?? 0, text: printed.mock.calls.join("\n") }),
    ({ message, details = [] }) => ({ code: 1, text: [message, ...details].join("\n") }),
  );
  process.exitCode = undefined;
  return { code: outcome.code, lines: outcome.text.replace(/[^\s"]*headgate-stories-\w+\//g, "").split("\n") };
}

const json = async (...args) => JSON.parse((await run("--json", ...args)).lines.join("\n"));

test("the starter policy's stories pass, and cover all of it", async () => {
  const { ok, passed, failed, coverage } = await json(
    fileURLToPath(new URL("../../../../policies/starter.test.yaml", import.meta.url)),
  );
  expect({ ok, passed, failed, coverage }).toStrictEqual({
    ok: true,
    passed: 17,
    failed: 0,
    coverage: [
      {
        policy: expect.stringMatching(/starter\.json$/),
        percent: 100,
        rules: { total: 4, uncovered: [] },
        exposure_rules: { total: 6, uncovered: [] },
      },
    ],
  });
});

test.each([
  [
    "a quorum",
    `[crm_get, { ${OUT}, approvals: 1, expect: require_approval }, { ${OUT}, approvals: 2, expect: allow }]`,
  ],
  ["a denial", `[crm_get, { ${OUT}, denied: true, expect: block, rule: [hold, flag] }]`],
  ["a route that looks like a number", `[{ call: get, route: 007 }, { ${OUT}, expect: require_approval }]`],
  ["the policy's own pattern", `[{ call: chart, output: { id: MRN-12345678 } }, { ${OUT}, expect: block }]`],
  [
    "a card number too long for a float",
    `[{ call: till, output: { card: 6205500000000000004 } }, { ${OUT}, expect: block }]`,
  ],
  [
    "a stopped call's output",
    `[{ call: crm_get, reference_labels: COUNT, tags: PHI, expect: block }, { ${OUT}, expect: allow }]`,
  ],
  ["waits", `[crm_get, wait: 719 hours, { ${OUT}, expect: require_approval }, wait: 30d, { ${OUT}, expect: allow }]`],
  [
    "sessions",
    `[{ call: crm_get, session: 1 }, { ${OUT}, expect: allow }, clear: 1, { ${OUT}, session: 1, expect: allow }]`,
  ],
  [
    "principals",
    `[{ call: crm_get, user: u }, { ${OUT}, user: u, session: b, agent: other, expect: allow }, { ${OUT}, user: u, session: c, expect: require_approval }]`,
  ],
  ["a resource", "[crm_get, { call: mail_send, resource: list, expect: require_approval }]"],
])("a story can tell of %s, and the next starts clean", async (_, steps) => {
  const { code, lines } = await run(stories(`  __proto__: ${steps}\n  next: [{ ${OUT}, expect: allow }]`));
  expect([code, lines[0]]).toStrictEqual([0, "Stories: 2 passed, 0 failed."]);
});

test("a failure shows where, what and why, and a story that fails covers nothing", async () => {
  const file = stories(`  Wrong answer:
    - { call: crm_get, user: u, tags: PII }
    - { ${OUT}, user: u, session: b, expect: allow }
  Wrong rule:
    - { call: crm_get, expect: allow, rule: [unused, gone] }
  "Stopped\\e read":
    - { call: crm_get, reference_labels: COUNT }
    - { ${OUT}, expect: allow }`);
  const { code, lines } = await run(file);
  expect(code).toBe(2);
  expect(lines.slice(0, 24)).toStrictEqual([
    "FAIL a.yaml:5: Wrong answer",
    "  step 2: mail_send (app mail; exposure external)",
    "  expected: allow",
    "  got:      require_approval, by hold, flag",
    "  lineage:  crm_get (app crm; confidential; tags PII; carried by the principal)",
    "            crm_get (app crm; confidential; carried by the principal)",
    "",
    "FAIL a.yaml:7: Wrong rule",
    "  step 1: crm_get (app crm; exposure internal)",
    "  expected: allow, by unused, gone",
    "  got:      allow, as no rule fired",
    "  lineage:  nothing",
    "  note:     the rule 'unused' is disabled",
    "  note:     the policy has no rule 'gone'",
    "",
    "FAIL a.yaml:9: Stopped\\u001b read",
    "  step 1: crm_get (app crm; exposure internal)",
    "  expected: allow or warn, as the step has no expect",
    "  got:      block, by counted",
    "  lineage:  a reference with the labels COUNT",
    "",
    "Stories: 0 passed, 3 failed.",
    "Coverage of policy.yaml: 0% (rules: 0 of 4, exposure rules: 0 of 2).",
    "  not covered: hold",
  ]);
});

test("a rule that fires behind a stronger one is not covered, nor is an exposure that changes no answer", async () => {
  const file = stories(
    `  a: [{ call: mail_send, resource: list, expect: allow }, crm_get, { ${OUT}, expect: require_approval }]`,
  );
  expect(await run(file, "--min-coverage", "34")).toStrictEqual({
    code: 2,
    lines: [
      "Stories: 1 passed, 0 failed.",
      "Coverage of policy.yaml: 33.3%, which is below 34% (rules: 1 of 4, exposure rules: 1 of 2).",
      "  not covered: flag",
      "  not covered: tagged",
      "  not covered: counted",
      "  not covered: exposure_rules[1] ($resource of mail)",
    ],
  });
  expect((await run(file, "--min-coverage", "33.3%")).code).toBe(0);
  expect((await run(file, "--min-coverage", "0.9")).code).toBe(1);
});

test("files that name one policy cover it together, however they were saved, and --policy replaces it", async () => {
  const first = stories(`  a: [crm_get, { ${OUT}, expect: require_approval }]`);
  const second = saved(
    "b.yaml",
    "\ufeffpolicy: ./policy.yaml\r\nstories:\r\n  b: [crm_get, { call: mail_send, expect: warn }]",
    "utf16le",
  );
  const { coverage } = await json(first, second);
  expect(coverage.map(({ rules }) => rules.uncovered)).toStrictEqual([["tagged", "counted"]]);
  const { stories: results } = await json(first, "--policy", saved("off.yaml", "enabled: false"));
  expect(results[0].failure.notes).toStrictEqual(["the policy has enabled: false, and judges nothing"]);
});

test("every mistake in a file is listed with its position", async () => {
  const file = stories(`  Typos:
    - call: crm_get
      expects: allow
    - { call: crm_get, expect: deny }
    - { call: crm_get, rule: hold }
    - expect: allow
    - wait: 30
    - clear
    - call:crm_get
  Silent: [crm_get, clear: other]
  Flat: crm_get`);
  expect(await run(file)).toStrictEqual({
    code: 1,
    lines: [
      "a.yaml: invalid stories",
      "line 5, column 7: unknown field 'expects' (allowed: call, args, output, tags, use_sanitized_output, masked, expect, rule, session, agent, user, route, approvals, denied, resource, reference_labels)",
      "line 6, column 24: expect: must be one of allow, warn, require_approval, block (got 'deny')",
      "line 7, column 24: rule: needs an expect beside it",
      "line 8, column 7: a step needs call, prompt, wait or clear. Only its first field has a dash",
      "line 9, column 7: wait: must be a time with its unit, such as 90s, 30m, 2h or 1d, and a year at most",
      "line 10, column 7: write it as in 'clear: main' or 'wait: 2h'",
      "line 11, column 7: a tool's name alone has no space or colon in it. Write 'call: NAME', with the space",
      "line 12, column 3: the story 'Silent' expects nothing",
      "line 12, column 21: clear: no earlier call is in the session 'other'",
      "line 13, column 3: a story must be a list of steps",
    ],
  });
});

test.each([
  ["# nothing yet", "a.yaml: it is empty"],
  ["stories: {}", "line 1, column 1: stories: there are none"],
  ["stories:\n  - name: a", "line 1, column 1: stories: must give each story's name, and under it a list of steps"],
  ["stories: { a: [] }\npolicies: p", "line 2, column 1: unknown field 'policies' (allowed: policy, init, stories)"],
  ["stories:\n  a: []\n  a: []", "a.yaml: line 3, column 3: Map keys must be unique"],
  ["rules: []", "a.yaml: this is a policy, not a file of stories. Name a policy with --policy"],
  [
    "stories:\n  a:\n    - call: t\n      args:\n        channel: #general",
    "a.yaml: line 5: # starts a comment: put the value in quotes",
  ],
  [
    "stories: { a: [{ call: t, expect: allow }] }",
    "a.yaml: it names no policy. Add 'policy: FILE' to it, or give --policy",
  ],
  ["policy: gone.json\nstories: { a: [{ call: t, expect: allow }] }", "gone.json: there is no file at gone.json"],
])("%j is an error", async (text, last) => {
  const { code, lines } = await run(saved("a.yaml", text));
  expect([code, lines.at(-1)]).toStrictEqual([1, last]);
});

test("a story masks an output only if it says so, and can check what the model gets", async () => {
  saved(
    "masking.yaml",
    `resources: [{ tools: open, classification: restricted, mask_values: true }]
rules: [{ id: leak, source: { min_classification: restricted }, destination: { tools: post } }]`,
  );
  const file = saved(
    "masked.yaml",
    `policy: masking.yaml
stories:
  Not masked: [{ call: open, output: A=1 }, { call: post, expect: block }]
  Masked:
    - { call: open, output: A=1, use_sanitized_output: true }
    - { call: post, expect: allow }
    - { call: save, args: { text: "A=<headgate:masked>" }, expect: block, rule: masked_values }
  As expected: [{ call: open, output: A=1, masked: "A=<headgate:masked>" }]
  Not as expected: [{ call: open, output: A=1, masked: A=1 }]
`,
  );
  const { stories } = await json(file);
  expect(stories.map(({ failure }) => failure?.notes)).toStrictEqual([
    undefined,
    undefined,
    undefined,
    ['the model would get "A=<headgate:masked>", and not "A=1"'],
  ]);
});
