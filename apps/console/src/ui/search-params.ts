/** Helpers that change some of the query parameters in the page's URL. */

import { useCallback, useLayoutEffect, useRef } from "react";
import { useSearchParams } from "react-router";

type Changes = Readonly<Record<string, string | null>>;

/** Returns a copy of the parameters with the changes applied. A null value removes its parameter. */
export function withParams(params: URLSearchParams, changes: Changes): URLSearchParams {
  const next = new URLSearchParams(params);
  for (const [key, value] of Object.entries(changes)) value === null ? next.delete(key) : next.set(key, value);
  return next;
}

/**
 * Returns a function that changes query parameters without adding a history entry. The function is stable across
 * renders, so rows that use it can be memoised.
 */
export function useUpdateParams(): (changes: Changes) => void {
  const current = useSearchParams();
  const latest = useRef(current);
  useLayoutEffect(() => {
    latest.current = current;
  });
  return useCallback((changes) => {
    const [params, setParams] = latest.current;
    const next = withParams(params, changes);
    latest.current = [next, setParams];
    setParams(next, { replace: true });
  }, []);
}
