import { compilePolicy, compileVersion, describeTypo, listTypos, validatePolicy } from "@headgate/policy";
import { describe, expect, test } from "vitest";

const drive = { tools: "drive_*", classification: "confidential" };
const withDrive = (fields) => ({ apps: { drive: { ...drive, ...fields } } });
const condition = (fields) => ({ exposure_rules: [{ tools: "mail_*", param: "to", exposure: "external", ...fields }] });
const rule = (fields) => ({
  apps: { drive, mail: { tools: "mail_*" } },
  rules: [{ id: "r", source: { apps: "drive" }, destination: { apps: "mail" }, ...fields }],
});
const errorsOf = (policy) => validatePolicy(policy).errors;
const has = (part) => expect.stringContaining(part);

describe("a glob", () => {
  const BOTH = 'did you mean the list ["drive_*", "gdrive_*"]?';
  const ONE = "did you mean 'drive_*'?";
  test.for([
    ["drive_*, gdrive_*", BOTH],
    ["drive_*,gdrive_*", BOTH],
    ["drive_*; gdrive_*", BOTH],
    ["drive_*|gdrive_*", BOTH],
    ["drive_*\uff0cgdrive_*", BOTH],
    ["drive_* gdrive_*", BOTH],
    ["drive_*\tgdrive_*", BOTH],
    ["drive_* or gdrive_*", BOTH],
    ["drive_* - gdrive_*", BOTH],
    ["-drive_* -gdrive_*", BOTH],
    ["\u2013 drive_* \u2013 gdrive_*", BOTH],
    ["- drive_*\n- gdrive_*\n", BOTH],
    ["[drive_*, gdrive_*]", BOTH],
    ['["drive_*", "gdrive_*"]', BOTH],
    ["Read - Write", 'did you mean the list ["Read", "Write"]?'],
    ["drive_*/gdrive_*", BOTH],
    ["drive_*,", ONE],
    ["drive_*]", ONE],
    ["[drive_*", ONE],
    ["drive_*.", ONE],
    ["drive_*:", ONE],
    ["drive_%", ONE],
    ["drive_ *", ONE],
    ["[drive_*]", ONE],
    ["-drive_*", ONE],
    ["\u2013drive_*", ONE],
    ["\u2022 drive_*", ONE],
    ["1. drive_*", ONE],
    ["drive_*# docs", ONE],
    ["drive_*#docs, mostly", ONE],
    ["drive_* // docs", ONE],
    ["drive_\u200b*", "the invisible character U+200B; did you mean 'drive_*'?"],
    ["dri\u00adve_*", ONE],
    ["drive_*\u200d", ONE],
    ["drive_*\ufe0f", ONE],
    ["drive_\uff0a", "U+FF0A"],
    ["driv\u0435_*", "U+0435"],
    ["drive\u2011get", "did you mean 'drive-get'?"],
    ["\u201cdrive_*\u201d", ONE],
    ["`drive_*`", ONE],
    ['drive_*"', ONE],
    ["^drive_.*$", ONE],
    ["drive_.*", ONE],
    ["drive\\_*", ONE],
    ["{drive,gdrive}_*", BOTH],
    ["(drive|gdrive)_*", BOTH],
    ["{{tools}}", "template"],
    ["!drive_list", "unless"],
    ["Bash(curl:*)", "did you mean 'Bash'?"],
  ])("%j is refused, with its place and likely meaning", ([tools, meaning]) => {
    for (const written of [tools, [tools]]) {
      expect(errorsOf(withDrive({ tools: written }))).toStrictEqual([has(meaning)]);
      expect(errorsOf(withDrive({ tools: written }))[0]).toMatch(/^apps\.drive\.tools\[0\]: /);
    }
  });

  test.for([
    ["Send Email", "Send Email"],
    ["Google Drive *", "Google Drive Search"],
    ["* Email", "Send Email"],
    ["Drive: read_file", "Drive: read_file"],
    ["List files (beta)", "List files (beta)"],
    ["get_a[ ]get_b", "get_a get_b"],
    ["Read[,] then write", "Read, then write"],
    ["[-]x", "-x"],
    ["drive.*", "drive.get"],
    ["[a-c]*[!x]", "box_a"],
    ["[dg]", "g"],
    ["resources/read", "resources/read"],
    ["server/*", "server/read"],
    ["*/read", "server/read"],
    ["Add 10%", "Add 10%"],
    ["получить_файл", "получить_файл"],
    ["get_сор", "get_сор"],
    ["検索", "検索"],
  ])("%j can be written, and matches %j", ([tools, name]) => {
    expect(compilePolicy(validatePolicy(withDrive({ tools })).policy).forTool(name, "").apps).toStrictEqual(["drive"]);
  });

  test.for(["Slack - Send Message", "C# compile", "Read, then write", "get_a get_b", "!help", "run()", "a]", "top%"])(
    "the refusal of %j says how to write a tool of that name",
    (name) => {
      const [, written] = /write (".*")\)/.exec(errorsOf(withDrive({ tools: name }))[0]);
      const { policy } = validatePolicy(withDrive({ tools: JSON.parse(written) }));
      expect(compilePolicy(policy).forTool(name, "").apps).toStrictEqual(["drive"]);
    },
  );
});

const TWO = "one_a, two_b";
const store = (fields) => ({ stores: { s: { writes: { tools: "w", param: "p" }, reads: { tools: "r", ...fields } } } });
const reference = (fields) => ({ references: [{ tools: "t", action: "read", ...fields }] });
const EVERY_PLACE = [
  ["apps.drive.source_tools[0]", withDrive({ source_tools: TWO })],
  ["apps.drive.routes[0]", withDrive({ routes: TWO })],
  ["exposure_rules[0].tools[0]", condition({ tools: TWO, missing: true })],
  ["exposure_rules[0].param", condition({ param: TWO, missing: true })],
  ["exposure_rules[0].param[1]", condition({ param: ["to", TWO], missing: true })],
  ["exposure_rules[0].in[0]", condition({ in: [TWO] })],
  ["exposure_rules[0].not_in[0]", condition({ not_in: [TWO] })],
  ["exposure_rules[0].domain_in[0]", condition({ domain_in: TWO })],
  ["exposure_rules[0].domain_not_in[0]", condition({ domain_not_in: TWO })],
  ["rules[r].source.tags[0]", rule({ source: { tags: TWO } })],
  ["rules[r].source.reference_labels[0]", rule({ source: { reference_labels: TWO } })],
  ["rules[r].destination.tools[0]", rule({ destination: { tools: TWO } })],
  ["rules[r].safe_alternatives[0]", rule({ safe_alternatives: TWO })],
  ["rules[r].when[0].param", rule({ when: { param: TWO, missing: true } })],
  ["rules[r].unless[0].agents[0]", rule({ unless: { agents: TWO } })],
  ["rules[r].unless[0].when[0].param", rule({ unless: { when: { param: TWO, missing: true } } })],
  ["resources[0].tags[0]", { resources: [{ tools: "t", tags: TWO }] }],
  ["resources[0].result", { resources: [{ tools: "t", result: TWO, missing: false, untrusted: true }] }],
  ["stores.s.reads[0].param", store({ param: TWO })],
  ["trusted_fields[0].fields", { trusted_fields: [{ tools: "t", fields: TWO }] }],
  ["trusted_domains[0]", { trusted_domains: TWO }],
  [`tag_classifications.${TWO}`, { tag_classifications: { [TWO]: "restricted" } }],
  [`tag_patterns.${TWO}`, { tag_patterns: { [TWO]: "x" } }],
  ["references[0].routes[0]", reference({ routes: TWO })],
  ["references[0].action", reference({ action: TWO })],
  ["references[0].resource_kind", reference({ resource_kind: TWO })],
  ["references[0].takes[0].param", reference({ takes: [{ param: TWO, kind: "k" }] })],
  ["references[0].takes[0].kind", reference({ takes: [{ param: "p", kind: TWO }] })],
  ["references[0].issues[0].field", reference({ issues: [{ field: TWO, kind: "k" }] })],
  ["references[0].issues[0].labels[0]", reference({ issues: [{ field: "f", kind: "k", labels: TWO }] })],
];

test.for(EVERY_PLACE)("two names in one are refused in %s, and a stored policy with them loads", ([place, policy]) => {
  const errors = errorsOf(policy);
  expect(errors).toStrictEqual([has('["one_a", "two_b"]')]);
  expect(errors[0].split(": ")[0]).toBe(place);
  const stored = compileVersion({ version: 1, document: JSON.stringify(policy) });
  expect(stored.errors).toStrictEqual([]);
  expect(listTypos(stored.saved)).toStrictEqual([has('["one_a", "two_b"]')]);
});

test("a stored policy with a typo judges as it did", () => {
  const document = JSON.stringify({
    ...rule({}),
    apps: { drive: { ...drive, tools: TWO }, mail: { tools: "mail_*" } },
  });
  const { active } = compileVersion({ version: 1, document });
  expect(["one_a", TWO].map((tool) => active.forTool(tool, "").classification)).toStrictEqual([null, "confidential"]);
});

test.for([
  [condition({ param: "to cc bcc", missing: true }), 'did you mean the list ["to", "cc", "bcc"]?'],
  [condition({ param: "to/cc/bcc", missing: true }), 'did you mean the list ["to", "cc", "bcc"]?'],
  [condition({ param: "(to, cc)", missing: true }), 'did you mean the list ["to", "cc"]?'],
  [rule({ source: { tags: "(SSN, PII)" } }), 'did you mean the list ["SSN", "PII"]?'],
  [condition({ param: "-to", missing: true }), "did you mean 'to'?"],
  [condition({ param: "to# who", missing: true }), "did you mean 'to'?"],
  [condition({ param: "message. to", missing: true }), "did you mean 'message.to'?"],
  [condition({ param: "to.", missing: true }), "did you mean 'to'?"],
  [condition({ param: "to[*]", missing: true }), "did you mean 'to'?"],
  [condition({ param: "to[]", missing: true }), "did you mean 'to'?"],
  [condition({ param: "to[0]", missing: true }), "did you mean 'to.0'?"],
  [condition({ param: "items[0]", missing: true }), "if a key is named so, write * in its place"],
  [condition({ param: "to[].email", missing: true }), "did you mean 'to.*.email'?"],
  [condition({ param: "tool_params.to", missing: true }), "did you mean 'to'?"],
  [condition({ param: "$.to", missing: true }), "did you mean 'to'?"],
  [condition({ domain_in: "*.rival.io" }), "did you mean 'rival.io'?"],
  [condition({ domain_in: "https://rival.io/" }), "did you mean 'rival.io'?"],
  [condition({ domain_in: "eve@rival.io" }), "did you mean 'rival.io'?"],
  [condition({ domain_in: "-rival.io" }), "did you mean 'rival.io'?"],
  [condition({ domain_in: "riv\u0430l.io" }), "did you mean 'rival.io'?"],
  [condition({ domain_in: "rival.io evil.io" }), 'did you mean the list ["rival.io", "evil.io"]?'],
  [condition({ equals: "pub\u200blic" }), "did you mean 'public'?"],
  [condition({ in: ["a", "publi\u0441"] }), "did you mean 'public'?"],
  [condition({ matches: "\bsecret\b" }), "backspace"],
  [condition({ matches: "^/etc/\n" }), "line break"],
  [{ tag_patterns: { MRN: "MRN\u200b-\\d+" } }, "U+200B"],
  [{ tag_patterns: { MRN: "x", default_exposure: "external" } }, "indented too far"],
  [rule({ unless: { param: "a", domain_in: "*.acme.com" } }), "rules[r].unless[0].domain_in[0]: '*.acme.com' is not a"],
  [reference({ tools: "{a,b}" }), "references[0].tools[0]: '{a,b}' is read literally"],
  [withDrive({ routes: "drive-*" }), "has no wildcards"],
  [rule({ source: { tags: "ssn" } }), "did you mean 'SSN'?"],
  [rule({ source: { apps: "drive, mail" } }), 'did you mean the list ["drive", "mail"]?'],
  [rule({ destination: { exposure: "external, public" } }), 'did you mean the list ["external", "public"]?'],
])("%j is refused", ([policy, meaning]) => {
  expect(errorsOf(policy)).toStrictEqual([has(meaning)]);
});

test.for([
  ...[
    "First Name",
    "-n",
    "--force",
    "#text",
    "Order #",
    "$resource",
    "Name (last, first)",
    "filter[name]",
    "氏名（漢字）",
  ].map((param) => condition({ param, missing: true })),
  condition({ param: "نام\u200cخانوادگی", missing: true }),
  condition({ param: "Customer\u2019s name", missing: true }),
  condition({ in: ["Acme, Inc.", "-rf", "#general", "a - b", "\u2764\ufe0f", "read,write"] }),
  condition({ in: ["Lee, Bob"] }),
  withDrive({ routes: ["Drive - EU", "C# tools"] }),
  condition({ equals: "read,write" }),
  condition({ matches: "a, b|c\\b\n# d" }),
  condition({ domain_in: ["bücher.example", "пример.рф", "10.0.0.1", "[::1]", "localhost", "@acme.com", ".acme.io"] }),
  { tag_patterns: { "Medical record": "x", ssn: "y" }, tag_classifications: { ssn: "public" } },
])("%j is no typo", (policy) => {
  expect(errorsOf(policy)).toBeUndefined();
});

test("a mandate's pattern has no wildcard but a last star, and is not trimmed", () => {
  expect(["mail_*", "Send Email", "mail_?", "mail_send "].map((each) => describeTypo(each, "prefix"))).toStrictEqual([
    undefined,
    undefined,
    has("no wildcard but"),
    has("did you mean 'mail_send'?"),
  ]);
});
