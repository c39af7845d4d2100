/** Long polls. */
import { once } from "node:events";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Front } from "../parts.ts";
import { isAdministration, sharePathOf } from "./overload.ts";

/** Moves the request into the room that waits have, so that they never crowd out calls. Gives the end of the wait. */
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

/** Looks again at each change of the entity. Gives what is settled, or what was last seen when `enough` aborts. */
export async function awaitChange<Seen>(
  { stream, metrics }: Front,
  entity: string,
  enough: AbortSignal,
  look: () => Promise<Seen>,
  isSettled: (seen: Seen) => boolean,
): Promise<Seen> {
  for (;;) {
    // Listening begins first, so that no change can fall between the look and the wait.
    const hasChanged = once(stream.changes, entity, { signal: enough })
      .then(() => true)
      .catch(() => false);
    const seen = await look();
    if (isSettled(seen)) return seen;
    metrics.waits.inc();
    if (!(await hasChanged.finally(() => metrics.waits.dec()))) return seen;
  }
}

/** Aborts after the time, when the server stops, or when the answer has gone or its client has. */
function endOfWait(reply: FastifyReply, timeoutMs: number, stopping: AbortSignal): AbortSignal {
  const ended = new AbortController();
  const end = (): void => {
    clearTimeout(timer);
    // Not by the listener's `signal` option, which Node 20 forgets for all but the latest listener.
    stopping.removeEventListener("abort", end);
    ended.abort();
  };
  const timer = setTimeout(end, stopping.aborted || reply.raw.destroyed ? 0 : timeoutMs);
  stopping.addEventListener("abort", end);
  reply.raw.once("close", end);
  return ended.signal;
}
