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
  shadowIntervalMs: 5000,
} as const;
