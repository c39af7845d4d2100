/** The long-poll loop that keeps the live pages up to date. */

import { useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import { recheckSignIn } from "./query-client.ts";

const POLL_MS_MIN = 500;
const RETRY_MS = 2000;

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/**
 * Repeats a long poll, and returns the error of the latest attempt. It pauses while the tab is hidden, because a
 * browser opens only six connections to a host for all its tabs. A new `subject` aborts the current poll and starts
 * again, and null stops polling.
 */
export function useLongPoll(subject: string | null, poll: (signal: AbortSignal) => Promise<void>): Error | null {
  const isVisible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const [error, setError] = useState<Error | null>(null);
  const latestPoll = useEffectEvent(poll);
  useEffect(() => {
    if (subject === null || !isVisible) return;
    const stopping = new AbortController();
    const { signal } = stopping;
    void (async () => {
      while (!signal.aborted) {
        const startMs = performance.now();
        const failure = await latestPoll(signal).then(
          () => null,
          (failure: Error) => failure,
        );
        if (signal.aborted) return;
        setError(failure);
        recheckSignIn(failure);
        const restMs = failure ? RETRY_MS : startMs + POLL_MS_MIN - performance.now();
        await new Promise((resolve) => setTimeout(resolve, restMs));
      }
    })();
    return () => stopping.abort();
  }, [subject, isVisible]);
  return subject === null ? null : error;
}
