import { setMaxListeners } from "node:events";
import type { Claim } from "./port.ts";

/** Runs a claim's jobs until all have ended. The first to fail stops the others, and its error is thrown. */
export async function workTogether(
  claim: Claim,
  start: (signal: AbortSignal) => readonly Promise<unknown>[],
): Promise<void> {
  const failure = new AbortController();
  const signal = AbortSignal.any([claim.signal, failure.signal]);
  // Every query in flight listens to it, and so does each of its reads.
  setMaxListeners(0, signal);
  await Promise.all(start(signal).map((job) => job.catch((error) => failure.abort(error))));
  if (!claim.signal.aborted) failure.signal.throwIfAborted();
}
