/** With these, a replay's memory is set by the sessions that are open, and not by the length of its history. */
export const replayLimits = {
  /** Of a session's latest calls. An output that comes later than this is kept. */
  linkedCallsMax: 32,
  /** An output that comes later than this after its session's latest call is kept too. */
  outputAwaitedMs: 86_400_000,
  /** As long as `tool-outputs` keeps the text of an overdue output. */
  scanAwaitedMs: 86_400_000,
  /** Each of agents, tools and rules. */
  namesMax: 5000,
  tagsPerToolMax: 50,
  bucketsMax: 96,
  samplesMax: 30,
  samplesPerCauseMax: 3,
  callsPerSampleMax: 5,
  sourcesPerCallMax: 10,
  /** On an exported call, beyond those that its policy asked for: of terms, and as many of names. */
  likelyPrintsMax: 128,
  compiledPoliciesMax: 64,
} as const;
