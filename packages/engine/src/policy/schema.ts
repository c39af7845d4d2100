import { z } from "zod";
import {
  anyText,
  dictionary,
  flag,
  isRecord,
  listOf,
  oneOf,
  scalar,
  section,
  sequence,
  text,
  trimmed,
  wholeNumber,
  word,
} from "./fields.ts";
import { CLASSIFICATIONS, EXPOSURES, RULE_ACTIONS } from "./levels.ts";
import { POLICY_LIMITS as LIMITS } from "./limits.ts";
import { regexProblem, tagPatternProblem } from "./regex.ts";

const none = () => [];

function pattern(problemOf: (pattern: string) => string | undefined) {
  return text(LIMITS.textCharsMax).superRefine((source, context) => {
    const problem = problemOf(source);
    if (problem !== undefined) context.addIssue(problem);
  });
}

const classification = oneOf(CLASSIFICATIONS);
const exposure = oneOf(EXPOSURES);
const seconds = wholeNumber(60, 86_400).default(3600);
const prose = text(LIMITS.textCharsMax).optional();
const globs = listOf(word(LIMITS.globCharsMax)).default(none);
const appNames = listOf(anyText.trim()).default(none);

const domain = text(
  LIMITS.domainCharsMax,
  anyText.overwrite((name) =>
    name
      .replace(/^[\s@.]+/, "")
      .trimEnd()
      .toLowerCase(),
  ),
).min(1, "must not be empty");
const domains = listOf(domain).refine((list) => list.length > 0, "must be a non-empty list of domains");
const values = sequence(scalar, LIMITS.listEntriesMax, "entries").refine(
  (list) => list.length > 0,
  "must be a non-empty list of values",
);

const operators = {
  equals: scalar.optional(),
  not_equals: scalar.optional(),
  in: values.optional(),
  not_in: values.optional(),
  matches: pattern(regexProblem).min(1, "must not be empty").optional(),
  not_matches: pattern(regexProblem).min(1, "must not be empty").optional(),
  domain_in: domains.optional(),
  domain_not_in: domains.optional(),
  missing: flag.optional(),
};

export const OPERATORS = Object.keys(operators);

const app = section({
  description: prose,
  tools: globs,
  routes: listOf(word(LIMITS.routeCharsMax)).default(none),
  classification: classification.optional(),
  source_tools: globs,
  exposure: exposure.optional(),
});

const exposureRule = section({
  description: prose,
  tools: globs,
  apps: appNames,
  param: word(LIMITS.paramCharsMax),
  ...operators,
  exposure: oneOf(["external", "public"]),
});

const source = section({
  apps: appNames,
  classifications: listOf(trimmed(classification)).default(none),
  min_classification: classification.optional(),
  tags: listOf(word(LIMITS.tagCharsMax)).default(none),
  reference_labels: listOf(word(LIMITS.tagCharsMax)).optional(),
});

const destination = section({
  apps: appNames,
  tools: globs,
  exposure: listOf(trimmed(exposure)).default(none),
});

const rule = section({
  id: anyText.regex(/^[A-Za-z0-9_.:-]{1,64}$/, "must be 1 to 64 letters, digits or _ . : -"),
  description: prose,
  enabled: flag.default(true),
  source: source.prefault({}),
  destination: destination.prefault({}),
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

/** Each field by itself. What concerns two fields or more is in cross-checks.ts. */
export const policySchema = section({
  description: prose,
  enabled: flag.default(true),
  mode: oneOf(["enforce", "monitor"]).default("enforce"),
  fail_closed: flag.default(false),
  session_ttl_seconds: seconds,
  principal_scope: oneOf(["agent_user", "agent", "off"]).default("agent_user"),
  principal_window_seconds: seconds,
  default_exposure: exposure.default("internal"),
  tag_classifications: dictionary(classification, LIMITS.classifiedTagsMax, "tags").default(() => ({})),
  tag_patterns: tagPatterns.default(() => ({})),
  apps: dictionary(app, LIMITS.appsMax, "apps").default(() => ({})),
  exposure_rules: sequence(exposureRule, LIMITS.exposureRulesMax, "exposure rules").default(none),
  rules: sequence(rule, LIMITS.rulesMax, "rules").default(none),
  references: sequence(referenceEntry, LIMITS.referenceEntriesMax, "entries").optional(),
});

export type Policy = z.output<typeof policySchema>;
export type App = z.output<typeof app>;
export type ExposureRule = z.output<typeof exposureRule>;
export type ReferenceEntry = z.output<typeof referenceEntry>;
export type Rule = z.output<typeof rule>;

/** The input form, for editors and OpenAPI. It leaves out the cross-field checks, and null for a default. */
export const policyJsonSchema = z.toJSONSchema(policySchema, {
  io: "input",
  override({ jsonSchema }) {
    if (!jsonSchema.acceptsLoneItem) return;
    delete jsonSchema.acceptsLoneItem;
    const { type, items, maxItems } = jsonSchema;
    if (typeof items !== "object" || Array.isArray(items)) return;
    for (const keyword of ["type", "items", "maxItems"]) delete jsonSchema[keyword];
    jsonSchema.anyOf = [{ type, items, maxItems }, items];
  },
});
