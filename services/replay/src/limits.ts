/** docs/replay.md states the same figures. */
export const limits = {
  jobsAtOnceMax: 2,
  /** A tenant's jobs run one at a time, so it cannot take every thread. */
  unfinishedJobsMax: 4,
  jobsKept: 20,
  /** Before compression. A page ends with the line that passes it. */
  exportPageBytes: 4 * 1024 * 1024,
  /** Well within a front's wait for its query. */
  answerMsMax: 3000,
  /** How many decisions an export reads ahead, at the least, for a front's answer that supersedes a verdict. */
  exportLookAhead: 10_000,
  /** The most that the first lead before a window exceeds one session lifetime by. */
  leadMarginMsMax: 7 * 86_400_000,
  shadowIntervalMs: 5000,
} as const;
