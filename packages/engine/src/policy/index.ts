export type { Json, JsonObject } from "../arguments/json.ts";
export { placeholderRulesOf } from "./built-in-rules.ts";
export { type CompiledPolicy, compilePolicy, isUnmatchedTool, type Placement } from "./compile.ts";
export { domainsOf } from "./domains.ts";
export { isRecord } from "./fields.ts";
export { compileGlobs } from "./glob-index.ts";
export {
  CLASSIFICATIONS,
  type Classification,
  EXPOSURES,
  type Exposure,
  RULE_ACTIONS,
  type RuleAction,
} from "./levels.ts";
export { POLICY_LIMITS } from "./limits.ts";
export { type NameKind, slipIn, withoutEscapes } from "./name-slips.ts";
export { type Signature, signatureOf } from "./references.ts";
export { type Policy, policyJsonSchema, type Rule } from "./schema.ts";
export { starterPolicy } from "./starter.ts";
export { UNSCANNED_TAG } from "./tags.ts";
export { listSlips, type Validation, validatePolicy, validateStoredPolicy } from "./validate.ts";
export { describeValue, suggestion } from "./wording.ts";
