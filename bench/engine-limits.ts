/** A policy with as many of each kind of entry, and as many conditions, as the language allows; and calls for it. */
import assert from "node:assert/strict";
import { POLICY_LIMITS as LIMITS, validatePolicy } from "@headgate/policy";
import type { Step } from "./engine-run.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const named = (count, prefix, make) => Object.fromEntries(times(count, (index) => [prefix + index, make(index)]));

/** The first half of the apps are read. The others are sent to, in groups that share their rules. */
const READ_APPS = LIMITS.appsMax / 2;
const GROUPS = LIMITS.storesMax;
const APPS_PER_GROUP = READ_APPS / GROUPS;
const RULES_FIRING = 10;

const GLOB_SHAPES = [
  (app) => `svc${app}_*`,
  (app, n) => `svc${app}.op${n}`,
  (app, n) => `*_v${n}_svc${app}`,
  (app, n) => `*.svc${app}-${n}.*`,
  (app, n) => `legacy${app}_[a-m]${n}?*`,
];
const DOMAINS = times(LIMITS.listEntriesMax, (n) => `unit${n}.acme.com`);
const words = (stem) => times(LIMITS.listEntriesMax, (n) => `${stem}-${n}`);

/** Each holds for the calls below, so that a list of them is read to its end. */
const holding = (n) =>
  [
    { param: "priority", in: [...words("level").slice(1), "high"] },
    { param: "to", domain_not_in: DOMAINS },
    { param: "options.notify", equals: true },
    { param: "subject", matches: "(?i)renewal|invoice" },
    { param: "draft", missing: true },
    { param: "priority", not_in: words("quiet") },
  ][n % 6];
const failing = (n) =>
  [
    { param: "priority", in: words(`exempt${n}`) },
    { param: "to", domain_in: [`partner${n}.example`] },
    { param: "ticket", equals: `waiver-${n}` },
    { param: "options.notify", equals: false },
  ][n % 4];
const guarded = (n) => ({ when: times(3, (k) => holding(n + k)), unless: failing(n) });

/** All 25 concern each app of the group, and 70 conditions go with them. The first ten fire. */
function rulesOf(group) {
  const confidential = { min_classification: "confidential" };
  const rules = [
    { source: confidential, when: times(LIMITS.whenMax, holding), unless: times(LIMITS.unlessMax, failing) },
    { source: confidential, when: [...times(3, holding), { param: "to", not_from: ["prompt", "trusted"] }] },
    ...times(3, (n) => ({ source: { classifications: ["confidential"] }, ...guarded(n) })),
    ...times(3, () => ({ source: { min_classification: "internal" } })),
    ...times(2, () => ({ source: { tags: ["customer"] } })),
    ...times(3, (n) => ({ source: { min_classification: "restricted" }, ...guarded(n) })),
    ...times(3, (n) => ({ source: confidential, when: [...times(3, holding), failing(n)] })),
    ...times(5, (n) => ({ source: { tags: times(LIMITS.listEntriesMax, (k) => `tag${n * 30 + k}`) } })),
    ...times(4, () => ({ source: { apps: times(LIMITS.listEntriesMax, (k) => `app${READ_APPS + k}`) } })),
  ];
  const apps = times(APPS_PER_GROUP, (k) => `app${READ_APPS + group * APPS_PER_GROUP + k}`);
  return rules.map((rule, n) => ({
    id: `g${group}-r${n}`,
    description: `Rule ${n} of group ${group}`,
    destination: { apps, exposure: ["external", "public"] },
    action: group % 2 === 0 ? "warn" : ["block", "require_approval", "warn"][n % 3],
    ...rule,
  }));
}

const accesses = (app, verb) =>
  times(LIMITS.listEntriesMax, (n) => ({ tools: n === 0 ? `svc${app}_*` : `svc${app}.${verb}${n}`, param: "id" }));

export const policyAtLimits = {
  tag_classifications: named(LIMITS.classifiedTagsMax, "tag", () => "confidential"),
  tag_patterns: named(LIMITS.patternTagsMax, "tag", (tag) =>
    times(LIMITS.tagPatternsMax / LIMITS.patternTagsMax, (n) => `T${tag}-${n}-\\d{6}`),
  ),
  apps: named(LIMITS.appsMax, "app", (app) => ({
    tools: times(LIMITS.listEntriesMax, (n) => GLOB_SHAPES[n === 0 ? 0 : 1 + (n % 4)](app, n)),
    routes: words(`route${app}`),
    ...(app < READ_APPS && { classification: "confidential" }),
  })),
  exposure_rules: times(LIMITS.exposureRulesMax, (n) => ({
    apps: `app${READ_APPS + (n >> 1)}`,
    ...(n % 2 === 0
      ? { param: "visibility", in: words("open"), exposure: "public" }
      : { param: "*", domain_not_in: DOMAINS, exposure: "external" }),
    when: holding(n % 3),
  })),
  resources: times(LIMITS.resourcesMax, (app) => ({
    apps: `app${app}`,
    ...(app < READ_APPS
      ? { when: { param: "folder", equals: "customers" }, tags: "customer" }
      : { when: { param: "attachments.*.folder", in: words("vault") }, classification: "restricted", access: "send" }),
  })),
  stores: named(LIMITS.storesMax, "store", (group) => ({
    reads: accesses(group * APPS_PER_GROUP, "get"),
    writes: accesses(READ_APPS + group * APPS_PER_GROUP, "put"),
  })),
  trusted_domains: DOMAINS,
  trusted_fields: times(LIMITS.trustedFieldsMax, (app) => ({
    apps: `app${app}`,
    fields: "owner.email",
    when: { param: "verified", equals: true },
  })),
  references: times(LIMITS.referenceEntriesMax, (app) => ({
    tools: `svc${app}.op1`,
    issues: [{ field: "id", kind: "record" }],
  })),
  rules: times(GROUPS, rulesOf).flat(),
};

/** One more of any of these is refused, so a limit that is raised cannot leave this policy behind. */
export function assertAtLimits(): void {
  const { rules, exposure_rules, resources, trusted_fields, references, apps, stores } = policyAtLimits;
  const [plain] = rules.slice(-1);
  const larger = {
    apps: { apps: { ...apps, another: { tools: "another" } } },
    stores: { stores: { ...stores, another: stores.store0 } },
    rules: { rules: [...rules, { ...plain, id: "another" }] },
    "exposure rules": { exposure_rules: [...exposure_rules, { ...exposure_rules[0], when: undefined }] },
    resources: { resources: [...resources, { apps: "app0", tags: "another" }] },
    "trusted fields": { trusted_fields: [...trusted_fields, { apps: "app0", fields: "another" }] },
    references: { references: [...references, references[0]] },
    conditions: { rules: rules.with(-1, { ...plain, when: holding(0) }) },
  };
  for (const [what, fields] of Object.entries(larger)) {
    const { errors = [] } = validatePolicy({ ...policyAtLimits, ...fields });
    assert.match(errors.join(), /more than \d+/, `the policy has room for more ${what}`);
  }
}

const read: Step = (n) => ({
  tool: `svc${n % READ_APPS}_${["get", "list", "search"][n % 3]}`,
  params: { id: `customers/${n}.pdf`, folder: "customers" },
  action: "pass",
  rules: 0,
});

function send(action: "warn" | "block"): Step {
  return (n) => {
    const group = 2 * (n % (GROUPS / 2)) + Number(action === "block");
    return {
      tool: `svc${READ_APPS + group * APPS_PER_GROUP + (Math.floor(n / GROUPS) % APPS_PER_GROUP)}_send`,
      params: {
        id: `outbox/${n % 5000}`,
        to: `buyer${n}@firm${n % 9973}.com`,
        subject: `Renewal of contract ${n}`,
        body: `Hello, the terms for order ${n} are below. Please answer by Friday.`,
        priority: "high",
        options: { notify: true },
      },
      action,
      rules: RULES_FIRING,
    };
  };
}

const [warned, blocked] = [send("warn"), send("block")];

export const limitsMix = [read, read, warned, read, blocked, warned, read, blocked, warned, blocked];
export const limitsReads = [read, read, read, read];
export const limitsFiring = [warned, blocked, warned, blocked];
