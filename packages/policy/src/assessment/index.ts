export { holdsPrint, promptFingerprints } from "../provenance/fingerprints.ts";
export { itemName, namesIn } from "../provenance/item-names.ts";
export { provenanceLimits } from "../provenance/limits.ts";
export {
  asksOfResult,
  extractFindings,
  type Fingerprints,
  type Questions,
  questionsOf,
} from "../provenance/output-findings.ts";
export { STORE_SCOPE, termScope } from "../provenance/scopes.ts";
export type { Fingerprint } from "../provenance/terms.ts";
export { kindOfValues, valuesIn } from "../provenance/values.ts";
