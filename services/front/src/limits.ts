/** The front's limits on sizes, counts and times, in one place. */

const MIB = 1024 * 1024;

/** What one request may carry. docs/api.md states the same figures. */
export const limits = {
  bodyBytesMax: 4 * MIB,
  outputBodyBytesMax: 32 * MIB,
  /**
   * The size of a call's arguments as canonical JSON, in which `1e20` is written out. Without this limit, an event too
   * large to append would look like an outage.
   */
  argumentsBytesMax: 4 * MIB,
  /** Arguments of this length or more are read on a worker thread. A large policy takes microseconds for each byte. */
  inlineArgumentsChars: 8 * 1024,
  /** The largest output that is masked. One that is full of findings takes some 70 times its size in memory. */
  maskedBytesMax: 4 * MIB,
  nestingMax: 128,
  /** The lists and objects in one body. Parsing millions of empty ones would block every other request for seconds. */
  containersMax: 2_000_000,
  /** The unknown fields in one body. Each is compared with the fields of its route, to find misspellings. */
  unknownFieldsMax: 1000,
  bodyBytesInFlightMax: 256 * MIB,
  /**
   * Admins and approvers have a limiter of their own, and so have the routes that need no key. These are the limits of
   * each.
   */
  separateRequestsMax: 4096,
  separateBodyBytesMax: 64 * MIB,
  uncountedBodyBytes: 16 * 1024,
  /** An upload is ended once this many more bytes take longer than this to arrive. */
  uploadStepBytes: 16 * 1024,
  uploadStepMs: 5000,
  /** How many responses to wrong credentials may be delayed at once. */
  delayedFailuresMax: 4096,
  /** How many 429 responses each tenant gets each second before further ones are delayed. */
  undelayedRefusalsMax: 1000,
  delayedRefusalsMax: 16_384,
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
  /** The length of a signed token. It fits a capability whose every claim is as long as it may be, in any script. */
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
  /** The long polls on one front. A tenant may have half, and an agent's key half of that. */
  waitsMax: 10_000,
  pageMax: 1000,
} as const;

/** The limits of the MCP gateway. docs/gateway.md states the same figures. */
export const gatewayLimits = {
  resultBytesMax: 32 * MIB,
  timeoutSecondsDefault: 60,
  timeoutSecondsMax: 3600,
  headersMax: 32,
  /** The conversations for one route of one tenant on one front. Each one with a stdio server is a process. */
  conversationsMax: { stdio: 64, http: 1000, sse: 1000 },
  callsInFlightMax: 1024,
  /**
   * The bytes in those calls' bodies. This is only a part of the tenant's share, so a route that hangs cannot take it
   * all.
   */
  callBytesInFlightMax: 32 * MIB,
  idleMs: 5 * 60_000,
  /** How long a call waits for input from its client. */
  pauseMs: 10 * 60_000,
  pausesMax: 64,
  roundsMax: 32,
  queuedNoticesMax: 1000,
  noticeCharsMax: 65_536,
  /** The lines that are read from one upstream connection each second. What comes faster is read later. */
  linesPerSecondMax: 5000,
  /** How many lines in a row a program may write to its standard output that are not MCP. */
  junkLinesMax: 1000,
  listenersMax: 16,
  watchedResourcesMax: 100,
  issuedReferencesMax: 5000,
  referenceCharsMax: 512,
} as const;
