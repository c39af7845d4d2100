/** The limits of delivery. docs/sinks.md states the same figures. */

export const limits = {
  /**
   * The most dead letters of one sink. Beyond this the sink waits at the next rejected event, so that nothing is lost
   * to a receiver that rejects everything.
   */
  deadLettersMax: 10_000,
  /** The jitter keeps the sinks of one receiver from all retrying at once. */
  backoff: { minMs: 250, maxMs: 30_000, jitter: 0.5 },
  retryAfterMsMax: 3_600_000,
  /** How long to wait for more events after a batch that was not full. */
  lingerMs: 200,
  /** How long a sink that was changed or removed may keep sending its earlier events. */
  drainMsMax: 3000,
  /** How long one sink's filter may run before it yields the thread. */
  turnMs: 10,
  /** The timeout of a test event. It is less than a front waits for the reply. */
  testMsMax: 6500,
} as const;
