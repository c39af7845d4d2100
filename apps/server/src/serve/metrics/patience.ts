/** Well within Prometheus's default timeout of 10 s. */
const WAIT_MS = 2000;

/**
 * For what a scrape must ask of another thread or host. It gives null if the answer fails or is late. Scrapes share the
 * question in flight, so however many come, with no key, none pile up behind a party that is silent.
 */
export function patiently<Answer>(ask: () => Promise<Answer>): () => Promise<Answer | null> {
  const waiting = new Set<(answer: Answer | null) => void>();
  let isAsking = false;

  function tell(answer: Answer | null): void {
    isAsking = false;
    for (const hear of waiting) hear(answer);
  }

  return () =>
    new Promise((resolve) => {
      const timer = setTimeout(hear, WAIT_MS, null);
      function hear(answer: Answer | null): void {
        clearTimeout(timer);
        waiting.delete(hear);
        resolve(answer);
      }
      waiting.add(hear);
      if (isAsking) return;
      isAsking = true;
      Promise.resolve()
        .then(ask)
        .then(tell, () => tell(null));
    });
}
