/** The schema of a policy, from which its TypeScript types and its JSON Schema are derived. */

import { isRecord } from "@headgate/common/json";
import { z } from "zod";
import {
  appList,
  argumentGuard,
  extractor,
  onOutputs,
  operators,
  paths,
  prose,
  resourceGuard,
  ruleGuard,
  toolGlobs,
} from "./condition-schema.ts";
import { describeFields } from "./descriptions.ts";
import {
  anyText,
  dictionary,
  domains,
  flag,
  listOf,
  oneOf,
  oneOrMore,
  pattern,
  section,
  sequence,
  trimmed,
  wholeNumber,
  word,
} from "./fields.ts";
import { CLASSIFICATIONS, EXPOSURES, RULE_ACTIONS } from "./levels.ts";
import { POLICY_LIMITS as LIMITS } from "./limits.ts";
import { tagPatternProblem } from "./regex.ts";

const none = () => [];

const classification = oneOf(CLASSIFICATIONS);
const exposure = oneOf(EXPOSURES);
const seconds = wholeNumber(60, 86_400).default(3600);
const globs = toolGlobs.default(none);
const appNames = appList.default(none);
const tagList = listOf(word(LIMITS.tagCharsMax)).default(none);

const app = section({
  description: prose,
  tools: globs,
  routes: listOf(word(LIMITS.routeCharsMax)).default(none),
  servers: listOf(word(LIMITS.routeCharsMax)).optional(),
  classification: classification.optional(),
  untrusted: flag.optional(),
  source_tools: globs,
  exposure: exposure.optional(),
});

/** An exposure rule's own `param`. A single path stays a string, as Shield's API returns it. */
const literalParam = word(LIMITS.paramCharsMax);
const ownParam = z
  .unknown()
  .transform((value, context) => {
    const { data, error } = (Array.isArray(value) ? paths : literalParam).safeParse(value);
    for (const { message, path } of error?.issues ?? []) context.addIssue({ code: "custom", message, path });
    return data ?? z.NEVER;
  })
  .meta({ anyOf: [{ type: "string" }, { type: "array", items: { type: "string" } }] });

const exposureRule = section({
  description: prose,
  tools: globs,
  apps: appNames,
  param: ownParam.optional(),
  as: extractor,
  ...operators,
  ...argumentGuard,
  exposure: oneOf(["external", "public", "unknown"]),
});

const unmatchedTools = section({
  classification: classification.optional(),
  tags: listOf(word(LIMITS.tagCharsMax)).optional(),
  untrusted: flag.optional(),
  exposure: exposure.optional(),
  action: oneOf(RULE_ACTIONS).optional(),
});

const scope = { description: prose, tools: globs, apps: appNames };

const resource = section({
  ...scope,
  ...onOutputs,
  ...resourceGuard,
  classification: classification.optional(),
  tags: tagList,
  untrusted: flag.optional(),
  access: oneOf(["read", "send", "read_and_send"]).default("read"),
  mask_values: flag.optional(),
  mask_tags: listOf(word(LIMITS.tagCharsMax)).optional(),
});

const trustedField = section({ ...scope, fields: paths, as: extractor, when: argumentGuard.when });

/** The ways in which a call can use a store. */
export const STORE_USES = ["reads", "writes", "sends"] as const;

const accesses = oneOrMore(
  section({ ...scope, param: paths.optional(), result: paths.optional(), as: extractor }),
  LIMITS.listEntriesMax,
  "entries",
).default(none);

const store = section({
  description: prose,
  reads: accesses,
  writes: accesses,
  sends: accesses,
  keep_days: wholeNumber(1, LIMITS.keepDaysMax).default(30),
});

const source = section({
  apps: appNames,
  classifications: listOf(trimmed(classification)).default(none),
  min_classification: classification.optional(),
  tags: tagList,
  reference_labels: listOf(word(LIMITS.tagCharsMax)).optional(),
});

const destination = section({
  apps: appNames,
  tools: globs,
  exposure: listOf(trimmed(exposure)).default(none),
});

/** Validates one rule, and fills in its defaults. */
export const ruleSchema = section({
  id: anyText.regex(/^[A-Za-z0-9_.:-]{1,64}$/, "must be 1 to 64 letters, digits or _ . : -"),
  description: prose,
  enabled: flag.default(true),
  source: source.prefault({}),
  after: oneOf(["untrusted", "anything"]).optional(),
  destination: destination.prefault({}),
  ...ruleGuard,
  action: oneOf(RULE_ACTIONS).default("block"),
  message: prose,
  safe_alternatives: listOf(word(LIMITS.globCharsMax)).optional(),
  min_approvals: wholeNumber(1, 5).default(1),
  approval_ttl_seconds: seconds,
});

const term = word(LIMITS.tagCharsMax);
const path = word(LIMITS.paramCharsMax).refine(
  (steps) => steps.split(".").every((step) => /^(\*|[^*[\]]+)$/.test(step)) && !steps.startsWith("$."),
  "must be keys with dots between, such as items.*.id, where * is every item",
);
const entries = <Item extends z.ZodType>(item: Item) => sequence(item, LIMITS.listEntriesMax, "entries").default(none);

const referenceEntry = section({
  description: prose,
  tools: globs,
  routes: listOf(word(LIMITS.routeCharsMax)).default(none),
  action: term.optional(),
  resource_kind: term.optional(),
  takes: entries(section({ param: path, kind: term })),
  issues: entries(section({ field: path, kind: term, labels: listOf(term).default(none) })),
});

const tagPatterns = z.preprocess(
  (value, context) => {
    const lists = isRecord(value) ? Object.values(value) : [];
    const count = lists.reduce<number>((sum, list) => sum + (Array.isArray(list) ? list.length : 1), 0);
    if (count > LIMITS.tagPatternsMax) context.addIssue(`more than ${LIMITS.tagPatternsMax} patterns in all`);
    return value;
  },
  dictionary(listOf(pattern(tagPatternProblem)), LIMITS.patternTagsMax, "tags"),
);

/**
 * Validates each field by itself, and fills in defaults. Checks of several fields are in checks/cross-checks.ts.
 */
export const policySchema = section({
  description: prose,
  enabled: flag.default(true),
  mode: oneOf(["enforce", "monitor"]).default("enforce"),
  fail_closed: flag.default(true),
  session_ttl_seconds: wholeNumber(60, LIMITS.sessionSecondsMax).optional(),
  principal_scope: oneOf(["agent_user", "agent", "off"]).default("agent_user"),
  principal_window_seconds: seconds,
  default_exposure: exposure.default("internal"),
  tag_classifications: dictionary(classification, LIMITS.classifiedTagsMax, "tags").default(() => ({})),
  tag_patterns: tagPatterns.default(() => ({})),
  apps: dictionary(app, LIMITS.appsMax, "apps").default(() => ({})),
  unmatched_tools: unmatchedTools.optional(),
  resources: sequence(resource, LIMITS.resourcesMax, "resources").optional(),
  stores: dictionary(store, LIMITS.storesMax, "stores").optional(),
  trusted_domains: domains.optional(),
  trusted_fields: sequence(trustedField, LIMITS.trustedFieldsMax, "entries").optional(),
  exposure_rules: sequence(exposureRule, LIMITS.exposureRulesMax, "exposure rules").default(none),
  rules: sequence(ruleSchema, LIMITS.rulesMax, "rules").default(none),
  references: sequence(referenceEntry, LIMITS.referenceEntriesMax, "entries").optional(),
});

/** A valid policy, with its defaults filled in. */
export type Policy = z.output<typeof policySchema>;
export type App = z.output<typeof app>;
export type ExposureRule = z.output<typeof exposureRule>;
export type ReferenceEntry = z.output<typeof referenceEntry>;
export type Resource = z.output<typeof resource>;
/** One entry of a policy's `rules`. */
export type Rule = z.output<typeof ruleSchema>;

/**
 * The JSON Schema of a policy as it is written, for editors and OpenAPI. It omits the cross-field checks, and that null
 * may stand for a default.
 */
export const policyJsonSchema = z.toJSONSchema(policySchema, {
  io: "input",
  override({ zodSchema, jsonSchema }) {
    // Zod leaves out the default of a field that it transforms, as it does every list.
    if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
    if (!jsonSchema.acceptsLoneItem) return;
    delete jsonSchema.acceptsLoneItem;
    const { type, items, maxItems } = jsonSchema;
    if (typeof items !== "object" || Array.isArray(items)) return;
    for (const keyword of ["type", "items", "maxItems"]) delete jsonSchema[keyword];
    jsonSchema.anyOf = [{ type, items, maxItems }, items];
  },
});
describeFields(policyJsonSchema);
