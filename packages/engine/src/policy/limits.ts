export const POLICY_LIMITS = {
  appsMax: 200,
  exposureRulesMax: 200,
  rulesMax: 500,
  referenceEntriesMax: 200,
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
  /** Matching costs up to this much for each character read, and `x{1000}` is short to write. */
  regexInstructionsMax: 5000,
  /** Of errors, and of warnings. */
  findingsMax: 200,
  cachedPlacementsMax: 4096,
} as const;
