const MIB = 1024 * 1024;

/** What one request may carry. docs/api.md states the same figures. */
export const limits = {
  bodyBytesMax: 4 * MIB,
  outputBodyBytesMax: 32 * MIB,
  /** As canonical JSON, in which `1e20` is written out. An event too large to append would look like an outage. */
  argumentsBytesMax: 4 * MIB,
  /** Masking an output that is full of findings takes some 70 times its size in memory. */
  maskedBytesMax: 4 * MIB,
  nestingMax: 128,
  /** Lists and objects. Parsing millions of empty ones holds up every other request for seconds. */
  containersMax: 2_000_000,
  /** Each is compared with the fields of its route, to find misspellings. */
  unknownFieldsMax: 1000,
  bodyBytesInFlightMax: 256 * MIB,
  /** Votes and admin requests have room of their own, and so have the routes that need no key. This is for each. */
  separateRequestsMax: 4096,
  separateBodyBytesMax: 64 * MIB,
  uncountedBodyBytes: 16 * 1024,
  /** An upload is ended once this many more bytes take longer than this to arrive. */
  uploadStepBytes: 16 * 1024,
  uploadStepMs: 5000,
  /** Answers to wrong credentials that are being delayed. */
  delayedFailuresMax: 4096,
  /** For each tenant, each second. */
  promptRefusalsMax: 1000,
  heldRefusalsMax: 16_384,
  requestTimeoutMs: 60_000,
  nameCharsMax: 256,
  sessionCharsMax: 512,
  routeCharsMax: 128,
  resourceCharsMax: 512,
  descriptionCharsMax: 2000,
  inputSourcesMax: 32,
  simulatedSourcesMax: 50,
  simulatedTagsMax: 20,
  agentToolsMax: 200,
  agentRolesMax: 100,
  agentPermissionsCharsMax: 65_536,
  /** Room for a capability whose every claim is as long as it may be, in any script. */
  tokenCharsMax: 65_536,
  agentTokenSecondsMax: 900,
  capabilitySecondsMax: 60,
  scopeConstraintsMax: 16,
  providerKeysMax: 20,
  providerKeyCharsMax: 16_384,
  signInGroupsMax: 100,
  signInScopesMax: 20,
  mandateSecondsMax: 30 * 86_400,
  runSecondsMax: 86_400,
  budgetsMax: 50,
  waitSecondsMax: 60,
  /** Long polls on one front. A tenant may have half, and an agent's key half of that. */
  waitsMax: 10_000,
  pageMax: 1000,
} as const;
