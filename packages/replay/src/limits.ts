/** Limits that make a replay's memory depend on the sessions that are open, and not on the length of its history. */
export const replayLimits = {
  /**
   * How many of a session's latest calls are kept to match outputs with. An output of an older call is never dropped.
   */
  recentCallsMax: 32,
  /** An output that comes later than this after its session's latest call is never dropped either. */
  outputAwaitedMs: 86_400_000,
  /** How long an overdue output's scan is waited for, which is as long as `tool-outputs` keeps its text. */
  scanAwaitedMs: 86_400_000,
  /** The most rows in each of the tables of agents, tools and rules. */
  namesMax: 5000,
  tagsPerToolMax: 50,
  bucketsMax: 96,
  samplesMax: 30,
  samplesPerCauseMax: 3,
  callsPerSampleMax: 5,
  sourcesPerCallMax: 10,
  /**
   * The most fingerprints on an exported call beyond those that its policy needed. Terms and names each get this many.
   */
  likelyFingerprintsMax: 128,
  compiledPoliciesMax: 64,
} as const;
