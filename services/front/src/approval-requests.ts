import { once } from "node:events";
import { entityKey } from "@headgate/engine";
import type { FoundRequest, QueryBody, QueryOf, ReplyBody } from "@headgate/schemas";
import type { Front } from "./parts.ts";
import { Refusal } from "./refusal.ts";

/** Beyond the wait for a decision: the service may have to read a page's arguments from the log. */
const QUERY_EXTRA_MS = 7000;

/** What an asker may see. An agent limits it to that agent's requests. */
export type Sight = { readonly tenant: string; readonly agent: string | null; readonly withArguments: boolean };

type Found = Omit<Extract<ReplyBody, { kind: "RequestsFound" }>, "kind">;

async function ask({ stream, settings }: Front, tenant: string, query: QueryBody): Promise<Found> {
  const reply = await stream.queries.ask(tenant, query, settings.decisionTimeoutMs + QUERY_EXTRA_MS);
  if (reply?.kind !== "RequestsFound") throw new Refusal(503, "The approvals service did not answer. Try again.");
  return reply;
}

export async function listRequests(
  front: Front,
  { tenant, agent, withArguments }: Sight,
  { filter, before, limit }: Pick<QueryOf<"ListRequests">, "filter" | "before" | "limit">,
): Promise<Found> {
  if (agent !== null && (filter.agent ?? agent) !== agent) return { requests: [], total: 0, next: null };
  return ask(front, tenant, {
    kind: "ListRequests",
    filter: { ...filter, agent: agent ?? filter.agent },
    before,
    limit,
    withArguments,
  });
}

export async function findRequest(front: Front, sight: Sight, id: string, withGrant: boolean): Promise<FoundRequest> {
  const { tenant, agent, withArguments } = sight;
  const [found] = (await ask(front, tenant, { kind: "ShowRequest", id, withArguments, withGrant })).requests;
  if (found && (agent === null || agent === found.request.use.agent)) return found;
  throw new Refusal(404, `Approval request '${id}' not found`);
}

/** The request once it is no longer pending, or as it was last seen when `enough` aborts. */
export async function awaitRequest(front: Front, sight: Sight, id: string, enough: AbortSignal): Promise<FoundRequest> {
  for (;;) {
    // Listening begins first, so that no vote can fall between the look and the wait.
    const changed = once(front.stream.requestChanges, entityKey(sight.tenant, "Request", id), { signal: enough });
    const hasChanged = changed.then(() => true).catch(() => false);
    const found = await findRequest(front, sight, id, true);
    if (found.request.status !== "pending") return found;
    front.metrics.waits.inc();
    if (!(await hasChanged.finally(() => front.metrics.waits.dec()))) return found;
  }
}
