/** docs/sinks.md states the same figures. */
export const limits = {
  /** Past this, a sink waits at the next event that is rejected, so that a receiver which takes nothing loses nothing. */
  lettersMax: 10_000,
  pauseMsMin: 250,
  pauseMsMax: 30_000,
  retryAfterMsMax: 3_600_000,
  /** How long a batch that is not full may gather. */
  lingerMs: 200,
  /** Less than a front waits for the reply. */
  testMsMax: 6500,
} as const;
