/** Limits the cost of metrics that must be fetched from another thread or host. */

/** How long a scrape waits for a value. It is well within Prometheus's default timeout of 10 s. */
const WAIT_MS = 2000;

/**
 * Wraps `load` so that concurrent callers share one call. A caller gets null if the call fails or is late. Scrapes need
 * no key, so without this they could pile up behind a thread or host that does not respond.
 */
export function singleFlight<Result>(load: () => Promise<Result>): () => Promise<Result | null> {
  const waiting = new Set<(result: Result | null) => void>();
  let isLoading = false;

  function settleAll(result: Result | null): void {
    isLoading = false;
    for (const settle of waiting) settle(result);
  }

  return () =>
    new Promise((resolve) => {
      const timer = setTimeout(settle, WAIT_MS, null);
      function settle(result: Result | null): void {
        clearTimeout(timer);
        waiting.delete(settle);
        resolve(result);
      }
      waiting.add(settle);
      if (isLoading) return;
      isLoading = true;
      Promise.resolve()
        .then(load)
        .then(settleAll, () => settleAll(null));
    });
}
