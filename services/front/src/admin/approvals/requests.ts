import { entityKey } from "@headgate/engine";
import type { FoundRequest, QueryOf, ReplyOf } from "@headgate/schemas";
import { awaitChange } from "../../http/long-polls.ts";
import type { Front } from "../../parts.ts";
import { Refusal } from "../../refusal.ts";
import { ask } from "../queries.ts";

/** What an asker may see. An agent limits it to that agent's requests. */
export type Sight = { readonly tenant: string; readonly agent: string | null; readonly withArguments: boolean };

export async function listRequests(
  front: Front,
  { tenant, agent, withArguments }: Sight,
  { filter, before, limit }: Pick<QueryOf<"ListRequests">, "filter" | "before" | "limit">,
): Promise<Omit<ReplyOf<"RequestsFound">, "kind">> {
  if (agent !== null && (filter.agent ?? agent) !== agent) return { requests: [], total: 0, next: null };
  const query = { filter: { ...filter, agent: agent ?? filter.agent }, before, limit, withArguments };
  return ask(front, tenant, { kind: "ListRequests", ...query }, "RequestsFound");
}

export async function findRequest(front: Front, sight: Sight, id: string, withGrant: boolean): Promise<FoundRequest> {
  const { tenant, agent, withArguments } = sight;
  const [found] = (await ask(front, tenant, { kind: "ShowRequest", id, withArguments, withGrant }, "RequestsFound"))
    .requests;
  if (found && (agent === null || agent === found.request.use.agent)) return found;
  throw new Refusal(404, `Approval request '${id}' not found`);
}

/** The request once it is no longer pending, or as it was last seen when `enough` aborts. */
export async function awaitRequest(front: Front, sight: Sight, id: string, enough: AbortSignal): Promise<FoundRequest> {
  const look = (): Promise<FoundRequest> => findRequest(front, sight, id, true);
  return awaitChange(
    front,
    entityKey(sight.tenant, "Request", id),
    enough,
    look,
    ({ request }) => request.status !== "pending",
  );
}
