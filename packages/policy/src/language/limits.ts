/** The limits on a policy's size, which bound the work of validating it and of judging a call. */

/** The most of each thing that a policy may have. */
export const POLICY_LIMITS = {
  appsMax: 200,
  exposureRulesMax: 200,
  rulesMax: 500,
  referenceEntriesMax: 200,
  resourcesMax: 200,
  trustedFieldsMax: 200,
  storesMax: 20,
  whenMax: 10,
  unlessMax: 20,
  conditionsMax: 2000,
  keepDaysMax: 90,
  sessionSecondsMax: 30 * 86_400,
  listEntriesMax: 50,
  classifiedTagsMax: 200,
  patternTagsMax: 50,
  tagPatternsMax: 100,
  globCharsMax: 200,
  paramCharsMax: 200,
  routeCharsMax: 128,
  tagCharsMax: 64,
  domainCharsMax: 253,
  textCharsMax: 500,
  /** The size of a compiled regex. It bounds the cost of each character matched, which `x{1000}` makes large. */
  regexInstructionsMax: 5000,
  /** The most errors, or warnings, that are reported. */
  findingsMax: 200,
  cachedToolsMax: 4096,
} as const;
