import { QUERY_SERVICES, type QueryBody, type ReplyBody, type ReplyOf } from "@headgate/schemas";
import type { Front } from "../parts.ts";
import { overloaded, Refusal } from "../refusal.ts";

/** Beyond the wait for a decision: the service may have to read a page's arguments from the log. */
const QUERY_EXTRA_MS = 7000;

/** Asks the service that holds the answer. `what` names the thing that may not be found. */
export async function ask<Kind extends ReplyBody["kind"]>(
  { stream, settings, metrics }: Front,
  tenant: string,
  query: QueryBody,
  kind: Kind,
  what = "It",
): Promise<ReplyOf<Kind>> {
  const reply = await stream.queries.ask(tenant, query, settings.decisionTimeoutMs + QUERY_EXTRA_MS);
  if (isReply(reply, kind)) return reply;
  if (reply?.kind === "NothingFound") throw new Refusal(404, `${what} not found`);
  if (reply?.kind === "Busy") throw overloaded(metrics, "service_busy", 429, reply.message);
  throw new Refusal(503, `The ${QUERY_SERVICES[query.kind]} service did not answer. Try again.`);
}

function isReply<Kind extends ReplyBody["kind"]>(reply: ReplyBody | null, kind: Kind): reply is ReplyOf<Kind> {
  return reply?.kind === kind;
}
