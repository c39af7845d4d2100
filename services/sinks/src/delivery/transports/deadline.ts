export const TIMEOUT_MS = 30_000;

/** Not `AbortSignal.any`: on Node 20 it leaks from a long-lived signal, and may lose a timeout to the collector. */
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
    // undici heeds a signal only once it has connected.
    return await Promise.race([ended, work(inner.signal)]);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", stop);
  }
}
