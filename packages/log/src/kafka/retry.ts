/** Retries a Kafka request with exponential backoff. */

import { Backoff } from "@headgate/common/backoff";

const BACKOFF = { minMs: 25, maxMs: 400 };

/**
 * How long a request looks for a partition's leader. It is long enough for a change of leader, and short enough that a
 * caller soon hears of an outage.
 */
export const LEADER_RETRY_MS = 2000;

export type RetryOptions = {
  readonly forMs: number;
  readonly signal: AbortSignal;
  readonly shouldRetry: (error: unknown) => boolean;
};

/**
 * Calls `attempt` until it succeeds or `shouldRetry` refuses its error. It starts no attempt after `forMs`, and then
 * throws the last error.
 */
export async function retry<T>({ forMs, signal, shouldRetry }: RetryOptions, attempt: () => Promise<T>): Promise<T> {
  const deadlineMs = performance.now() + forMs;
  const backoff = new Backoff(BACKOFF);
  for (;;) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (signal.aborted || !shouldRetry(error) || performance.now() + backoff.delayMs > deadlineMs) throw error;
    }
    await backoff.wait(signal);
  }
}
