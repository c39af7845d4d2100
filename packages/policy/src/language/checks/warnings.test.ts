import { expect, test } from "vitest";
import { validatePolicy } from "../../index.ts";

const apps = {
  crm: { tools: "crm_*", classification: "confidential" },
  code: { tools: "code_*", classification: "internal" },
  mail: { tools: "mail_*" },
  paste: { tools: "paste_*", exposure: "public" },
};
const outsideMail = { apps: "mail", param: "*", domain_not_in: "acme.com", exposure: "external" };
const flow = (source, destination, fields) => ({ id: "r", source, destination, ...fields });
const crm = { apps: "crm" };
const published = { exposure: "public" };

const warningsOf = (fields) => validatePolicy({ apps, exposure_rules: [outsideMail], ...fields }).warnings;

test.each([
  [
    { rules: [flow(crm, { apps: "mail", exposure: "public" })] },
    "rules[r].destination.exposure: the rule can never fire: no app or exposure rule makes these calls public",
  ],
  [{ rules: [flow(crm, { tools: "code_push", exposure: "public" })] }, "can never fire"],
  [{ rules: [flow(crm, { apps: "paste", exposure: "internal" })] }, "these calls are always at least public"],
  [{ rules: [flow(crm, { apps: "mail", tools: "code_*" })] }, "none of these tools belongs to these apps"],
  [{ rules: [flow({ apps: "mail" }, published)] }, "rules[r].source: none of these apps has a classification"],
  [{ rules: [flow({ apps: "code", min_classification: "confidential" }, published)] }, "unless DLP tags its output"],
  [{ fail_closed: false }, "fail_closed: with false, a call that the rules forbid goes ahead"],
  [{ rules: [flow({ tags: "SNN" }, published)] }, "nothing produces the tag 'SNN'; did you mean 'SSN'?"],
  [{ tag_classifications: { MRN: "restricted" } }, "nothing produces the tag 'MRN'; define it under tag_patterns"],
  [{ rules: [flow(crm, { exposure: "external" })] }, "'external' does not include 'public'"],
  [
    { rules: [flow(crm, { exposure: "external" }), flow(crm, published, { id: "weaker", action: "warn" })] },
    "'external' does not include 'public'",
  ],
  [{ exposure_rules: [{ ...outsideMail, param: "to*" }] }, "is read as literal keys"],
  [{ default_exposure: "external" }, "exposure_rules[0]: has no effect"],
  [
    { apps: { mail: { tools: "mail_*", classification: "internal", source_tools: "get*" } } },
    "nothing counts as a read",
  ],
])("warns: %j", (fields, phrase) => {
  expect(warningsOf(fields)).toStrictEqual([expect.stringContaining(phrase)]);
});

test.each([
  { rules: [flow(crm, { exposure: ["external", "public"] })] },
  { rules: [flow(crm, { apps: "mail", exposure: ["external", "public"] })] },
  { rules: [flow(crm, { tools: "*_create", exposure: "public" })] },
  { rules: [flow(crm, { apps: "mail", tools: "mcp__gmail__*" })] },
  { rules: [flow({ apps: "mail", tags: "secret" }, published)] },
  { rules: [flow({ tags: "SNN" }, published, { enabled: false })] },
  { fail_closed: false, mode: "monitor" },
  { rules: [flow({ tags: ["MRN", "unscanned"] }, published)], tag_patterns: { MRN: "MRN-\\d+" } },
  { rules: [flow(crm, { exposure: "external" }), flow({ min_classification: "internal" }, published, { id: "p" })] },
  {
    rules: [flow({ apps: "mail" }, published)],
    apps: { ...apps, reads: { tools: "*_get", classification: "internal" } },
  },
  { rules: [flow(crm, { apps: "mail", tools: "send" })], apps: { ...apps, mail: { routes: "smtp" } } },
  { exposure_rules: [{ ...outsideMail, domain_not_in: ["bücher.example", "10.0.0.1", "::1", "localhost"] }] },
])("is silent: %j", (fields) => {
  expect(warningsOf(fields)).toStrictEqual([]);
});
