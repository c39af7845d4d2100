/** A timeout for one attempt to reach a receiver. */

export const TIMEOUT_MS = 30_000;

/**
 * Runs work until it ends, times out or is aborted. It avoids `AbortSignal.any`, which on Node 20 leaks from a
 * long-lived signal and may lose a timeout to garbage collection.
 */
export async function withDeadline<Result>(
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
  timeoutMs = TIMEOUT_MS,
): Promise<Result> {
  outer.throwIfAborted();
  const inner = new AbortController();
  const stop = () => inner.abort(outer.reason);
  const timer = setTimeout(() => inner.abort(new Error(`no answer in ${timeoutMs / 1000} s`)), timeoutMs);
  const ended = new Promise<never>((_, reject) => {
    inner.signal.addEventListener("abort", () => reject(inner.signal.reason));
  });
  outer.addEventListener("abort", stop);
  try {
    // The race is needed because undici ignores a signal until it has connected.
    return await Promise.race([ended, work(inner.signal)]);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", stop);
  }
}
