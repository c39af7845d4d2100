import { useCallback, useLayoutEffect, useRef } from "react";
import { useSearchParams } from "react-router";

type Changes = Readonly<Record<string, string | null>>;

/** The same query with some parts changed, or with null dropped. */
export function amended(params: URLSearchParams, changes: Changes): URLSearchParams {
  const next = new URLSearchParams(params);
  for (const [key, value] of Object.entries(changes)) value === null ? next.delete(key) : next.set(key, value);
  return next;
}

/** Changes a part of the page's query, with no step in the history. It keeps its identity, so rows can be memoised. */
export function useAmend(): (changes: Changes) => void {
  const current = useSearchParams();
  const latest = useRef(current);
  useLayoutEffect(() => {
    latest.current = current;
  });
  return useCallback((changes) => {
    const [params, setParams] = latest.current;
    const next = amended(params, changes);
    latest.current = [next, setParams];
    setParams(next, { replace: true });
  }, []);
}
