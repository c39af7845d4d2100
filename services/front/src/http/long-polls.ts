/** Long polls: requests that wait for something to change before they are answered. */
import { once } from "node:events";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Front } from "../front.ts";
import { isAdministration, sharePathOf } from "./overload.ts";

/**
 * Swaps the request's permit for one of the long polls' limiter, so that they never crowd out calls. The signal aborts
 * when the wait should end.
 */
export function beginLongPoll(
  { longPolls, stopping }: Front,
  request: FastifyRequest,
  reply: FastifyReply,
  seconds: number,
): AbortSignal {
  request.permit?.release();
  request.permit = longPolls.acquire(request.sender.tenant, isAdministration(request) ? [] : sharePathOf(request));
  return endOfWait(reply, seconds * 1000, stopping);
}

/**
 * Calls `look` at each change of an entity. It gives the first result that is settled, or the last one when `signal`
 * aborts.
 */
export async function awaitChange<Seen>(
  { stream, metrics }: Front,
  entity: string,
  signal: AbortSignal,
  look: () => Promise<Seen>,
  isSettled: (seen: Seen) => boolean,
): Promise<Seen> {
  for (;;) {
    // Listening begins first, so that no change can fall between the look and the wait.
    const hasChanged = once(stream.changes, entity, { signal })
      .then(() => true)
      .catch(() => false);
    const seen = await look();
    if (isSettled(seen)) return seen;
    metrics.waits.inc();
    if (!(await hasChanged.finally(() => metrics.waits.dec()))) return seen;
  }
}

/**
 * Gives a signal that aborts after the timeout, when the server stops, or when the response has ended or its client has
 * gone.
 */
function endOfWait(reply: FastifyReply, timeoutMs: number, stopping: AbortSignal): AbortSignal {
  const ended = new AbortController();
  const end = (): void => {
    clearTimeout(timer);
    // The listener's own `signal` option is not used, since Node 20 forgets it for all but the latest listener.
    stopping.removeEventListener("abort", end);
    ended.abort();
  };
  const timer = setTimeout(end, stopping.aborted || reply.raw.destroyed ? 0 : timeoutMs);
  stopping.addEventListener("abort", end);
  reply.raw.once("close", end);
  return ended.signal;
}
