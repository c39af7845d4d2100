import { setImmediate as nextTurn } from "node:timers/promises";

let gathering: Promise<void> | null = null;

/**
 * Resolves at the same moment for all the requests that arrive in one turn of the event loop. They then take each step
 * together, while its code is in the processor's cache. One at a time, each would run through more code than that
 * holds, which costs half as much again. Their events would have waited for the end of this turn anyway.
 */
export function withCohort(): Promise<void> {
  gathering ??= nextTurn().then(() => {
    gathering = null;
  });
  return gathering;
}
