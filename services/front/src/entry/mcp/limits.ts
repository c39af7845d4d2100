const MIB = 1024 * 1024;

/** docs/gateway.md states the same figures. */
export const gatewayLimits = {
  resultBytesMax: 32 * MIB,
  timeoutSecondsDefault: 60,
  timeoutSecondsMax: 3600,
  headersMax: 32,
  /** For one route of one tenant on one front. Each conversation with a stdio server is a process. */
  conversationsMax: { stdio: 64, http: 1000, sse: 1000 },
  callsInFlightMax: 1024,
  /** Of those calls' bodies. It is a part of the tenant's room, so a route that hangs cannot take it all. */
  callBytesInFlightMax: 32 * MIB,
  idleMs: 5 * 60_000,
  /** How long a call waits for input from its client. */
  pauseMs: 10 * 60_000,
  pausesMax: 64,
  roundsMax: 32,
  queuedNoticesMax: 1000,
  noticeCharsMax: 65_536,
  /** Of one upstream connection. What comes faster is read later. */
  linesPerSecondMax: 5000,
  /** In a row, on a program's standard output. */
  junkLinesMax: 1000,
  listenersMax: 16,
  watchedResourcesMax: 100,
  issuedReferencesMax: 5000,
  referenceCharsMax: 512,
} as const;
