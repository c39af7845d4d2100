/** The replay service's limits. docs/replay.md states the same figures. */
export const limits = {
  jobsAtOnceMax: 2,
  /** A tenant's jobs run one at a time, so it cannot take every thread. */
  unfinishedJobsMax: 4,
  jobsKept: 20,
  /** The size of an export's page before compression. A page ends with the line that passes it. */
  exportPageBytes: 4 * 1024 * 1024,
  /** The longest that the service works on one reply, which is well within a front's wait for it. */
  answerMsMax: 3000,
  /** How many decisions an export reads ahead, at the least, for a front's answer that supersedes a verdict. */
  exportLookAhead: 10_000,
  /** The most by which the first lookback before a window exceeds one session lifetime. */
  lookbackMarginMsMax: 7 * 86_400_000,
  shadowIntervalMs: 5000,
} as const;
