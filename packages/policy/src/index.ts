/** The public API of the policy language. README.md shows how to use it, and `@headgate/policy/file` parses files. */

// biome-ignore-all assist/source/organizeImports: the exports are grouped by purpose.

// Validate a policy.
export { listTypos, type Problem, type Validation, validatePolicy, validateStoredPolicy } from "./language/validate.ts";
export { type Policy, policyJsonSchema, type Rule, STORE_USES } from "./language/schema.ts";
export { starterPolicy } from "./language/starter.ts";
export { POLICY_LIMITS } from "./language/limits.ts";

// Compile it, and ask what it says about a tool or a call.
export { type CompiledPolicy, compilePolicy, isUnmatchedTool, type ToolPolicy } from "./language/compile.ts";
export { NO_SELECTORS, type Selectors, type StoreSelector, type ResourceSelector } from "./language/selectors.ts";
export { type ToolReferences, toolReferencesOf } from "./language/references.ts";
export { domainsOf } from "./language/domains.ts";
export * from "./assessment/index.ts";

// The scales, names and rules that every policy has.
export { CLASSIFICATIONS, type Classification, EXPOSURES, type Exposure, RULE_ACTIONS } from "./language/levels.ts";
export { placeholderRulesOf, TOO_MANY_ITEMS, UNMATCHED_RULE_ID, unmatchedRule } from "./language/built-in-rules.ts";
export { UNSCANNED_TAG } from "./language/tags.ts";
export { MCP_DESCRIPTIONS } from "./language/tool-name.ts";

// Inspect a rule's source and conditions.
export { hasSource } from "./language/checks/coverage.ts";
export type { Condition } from "./language/condition-schema.ts";
export { valuePathsOf } from "./language/condition.ts";
export { allConditionsOf, conjunctionOf, matchesGuard, isOnOrigin } from "./language/guard.ts";

// Read a call's arguments.
export { type ParsedOutput, CallReader } from "./arguments/call-reader.ts";
export type { Argument } from "./arguments/argument.ts";
export { findDestinations } from "./arguments/destinations.ts";
export { type LocatedValue, locateValues, withValuesAt } from "./arguments/locate.ts";
export { foldName } from "./arguments/names.ts";
export { type Json, type JsonObject, LAYERS_MAX } from "./arguments/json.ts";

// Match and check names as a policy does, for mandates, agents and sinks.
export { compileGlobs } from "./language/glob-index.ts";
export { describeTypo, withoutEscapes } from "./language/checks/name-typos.ts";
export { describeValue, didYouMean } from "./language/wording.ts";

// Helpers for code that derives its own indexes from a policy.
export { indexBy } from "./language/multimap.ts";
export { memoize } from "./memoize.ts";
