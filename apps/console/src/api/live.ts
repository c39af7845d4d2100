/** The long-poll loop that keeps the live pages up to date. */

import { useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import { noteFailure } from "./queries.ts";

const ROUND_MS_MIN = 500;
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
export function useLive(subject: string | null, round: (signal: AbortSignal) => Promise<void>): Error | null {
  const isVisible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const [error, setError] = useState<Error | null>(null);
  const latestRound = useEffectEvent(round);
  useEffect(() => {
    if (subject === null || !isVisible) return;
    const stopping = new AbortController();
    const { signal } = stopping;
    void (async () => {
      while (!signal.aborted) {
        const startMs = performance.now();
        const failure = await latestRound(signal).then(
          () => null,
          (failure: Error) => failure,
        );
        if (signal.aborted) return;
        setError(failure);
        noteFailure(failure);
        const restMs = failure ? RETRY_MS : startMs + ROUND_MS_MIN - performance.now();
        await new Promise((resolve) => setTimeout(resolve, restMs));
      }
    })();
    return () => stopping.abort();
  }, [subject, isVisible]);
  return subject === null ? null : error;
}
