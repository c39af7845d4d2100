export { Argument } from "./arguments/argument.ts";
export { findDestinations } from "./arguments/destinations.ts";
export type { Json, JsonObject } from "./arguments/json.ts";
export { LAYERS_MAX } from "./arguments/json.ts";
export { foldName } from "./arguments/names.ts";
export { type Place, placesAt, withValuesAt } from "./arguments/places.ts";
export { type Result, type Selector, Subject, selectorOf } from "./arguments/subject.ts";
export type { ViewName } from "./arguments/views.ts";
export * from "./assessment/index.ts";
export { placeholderRulesOf, TOO_MANY_ITEMS, UNMATCHED_RULE_ID, unmatchedRule } from "./language/built-in-rules.ts";
export { type CompiledPolicy, compilePolicy, isUnmatchedTool, type Placement } from "./language/compile.ts";
export { selectorsOf } from "./language/condition.ts";
export type { Condition } from "./language/condition-schema.ts";
export { hasSource } from "./language/coverage.ts";
export { domainsOf } from "./language/domains.ts";
export { isRecord } from "./language/fields.ts";
export { compileGlobs } from "./language/glob-index.ts";
export {
  allConditionsOf,
  conjunctionOf,
  type Guard,
  hits,
  isGuarded,
  isOnOrigin,
  type Lift,
  matchResource,
} from "./language/guard.ts";
export {
  CLASSIFICATIONS,
  type Classification,
  EXPOSURES,
  type Exposure,
  RULE_ACTIONS,
  type RuleAction,
} from "./language/levels.ts";
export { POLICY_LIMITS } from "./language/limits.ts";
export { indexBy } from "./language/multimap.ts";
export { type NameKind, slipIn, withoutEscapes } from "./language/name-slips.ts";
export { type Signature, signatureOf } from "./language/references.ts";
export { type Policy, policyJsonSchema, type Rule, STORE_USES } from "./language/schema.ts";
export { starterPolicy } from "./language/starter.ts";
export { UNSCANNED_TAG } from "./language/tags.ts";
export { MCP_DESCRIPTIONS } from "./language/tool-name.ts";
export { listSlips, type Validation, validatePolicy, validateStoredPolicy } from "./language/validate.ts";
export { NOTHING_WATCHED, type Watch, type WatchedItem, type WatchedResource } from "./language/watch.ts";
export { describeValue, suggestion } from "./language/wording.ts";
export { oncePer } from "./once.ts";
