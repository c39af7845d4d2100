/** Reads a call's arguments, a prompt or a tool's output under a policy. None of this needs a tenant's state. */

export { hasFingerprint, promptFingerprints, STORE_SCOPE, termScope } from "../provenance/fingerprints.ts";
export { itemName, itemsNamedBy, namesIn } from "../provenance/item-names.ts";
export { provenanceLimits } from "../provenance/limits.ts";
export type { Fingerprint } from "../provenance/terms.ts";
export { kindOfValues, valuesIn } from "../provenance/values.ts";
export {
  assessCall,
  assessmentKeyOf,
  assessUnder,
  type CallAssessments,
  type CallContents,
  isMadeUnder,
  reassessAnsweredCall,
  UNREAD,
} from "./assess-call.ts";
export { type CallPolicies, compileVersion, NO_POLICY, type PolicyInForce, policyFor, putInForce } from "./in-force.ts";
export { likelyNames, likelyTerms } from "./likely-values.ts";
export { isMaskingEntry, type MaskingPlan, maskingPlanOf, masksOutputs, planMasking } from "./masking.ts";
export {
  coversSelectors,
  extractFindings,
  type Fingerprinters,
  needsResult,
  type OutputSelectors,
  outputSelectorsOf,
} from "./output-findings.ts";
export { findReferences, REFERENCE_PREFIX, REFERENCES_PER_CALL_MAX, referenceId, withSwaps } from "./references.ts";
