/** docs/sinks.md states the same figures. */
export const limits = {
  /** Past this, a sink waits at the next event that is rejected, so that a receiver which takes nothing loses nothing. */
  lettersMax: 10_000,
  pauseMsMin: 250,
  pauseMsMax: 30_000,
  retryAfterMsMax: 3_600_000,
  /** How long a batch that is not full may gather. */
  lingerMs: 200,
  /** How long a sink that is changed or removed may go on with what came before. */
  drainMsMax: 3000,
  /** How long one sink's filter may keep the thread. */
  turnMs: 10,
  /** Less than a front waits for the reply. */
  testMsMax: 6500,
} as const;
