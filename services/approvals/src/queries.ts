/** Answers the fronts' queries about approval requests and mandates. */

import { clock } from "@headgate/clock";
import type { FoundRequest, QueryFor, QueryOf, ReplyBody, Request } from "@headgate/schemas";
import type { PartitionContext } from "./context.ts";
import { grantFor } from "./grants.ts";
import { bytesOf, NOTHING_HELD } from "./held-calls.ts";

const READS_AT_ONCE = 8;
/** A page ends early once it holds this much, so that its reply fits in one append. */
const PAGE_BYTES = 4 * 1024 * 1024;

/** Answers one query, once the indexes hold every decision that was made before it. */
export async function replyTo(
  context: PartitionContext,
  tenant: string,
  body: QueryFor<"approvals">,
): Promise<ReplyBody> {
  await context.follower.catchUp(context.signal);
  if (body.kind === "ListMandates") return context.mandates.mandates(tenant, body);
  if (body.kind === "ListRuns") return context.mandates.runs(tenant, body);
  if (body.kind === "ShowEvidence") return context.mandates.evidence(tenant, body);
  if (body.kind === "ListReceipts") return context.mandates.receipts(tenant, body);
  if (body.kind === "ShowReceipt") return context.mandates.receipt(tenant, body);
  if (body.kind === "ListRequests") return listRequests(context, tenant, body);
  const request = context.requestIndex.get(tenant, body.id, clock.nowMs());
  const requests = request ? [await complete(context, tenant, body, request)] : [];
  return { kind: "RequestsFound", requests, total: requests.length, next: null };
}

async function listRequests(
  context: PartitionContext,
  tenant: string,
  body: QueryOf<"ListRequests">,
): Promise<ReplyBody> {
  const { filter, before, limit } = body;
  const { requests: matching, total } = context.requestIndex.find(tenant, filter, before, limit + 1, clock.nowMs());
  const requests: FoundRequest[] = [];
  let bytes = 0;
  while (requests.length < Math.min(limit, matching.length) && bytes < PAGE_BYTES) {
    const some = matching.slice(requests.length, Math.min(limit, requests.length + READS_AT_ONCE));
    for (const found of await Promise.all(some.map((request) => complete(context, tenant, body, request)))) {
      if (bytes >= PAGE_BYTES) break;
      requests.push(found);
      bytes += bytesOf(found) + JSON.stringify(found.request).length;
    }
  }
  const next = requests.length < matching.length ? (requests.at(-1)?.request.sequence ?? null) : null;
  return { kind: "RequestsFound", requests, total, next };
}

/** Adds the arguments and the grant to a request, if the query asks for them. */
async function complete(
  context: PartitionContext,
  tenant: string,
  body: QueryOf<"ListRequests" | "ShowRequest">,
  request: Request,
): Promise<FoundRequest> {
  const needsGrant = body.kind === "ShowRequest" && body.withGrant && request.approvedAtMs !== null;
  const call =
    body.withArguments || needsGrant
      ? await context.heldCalls.of(context.partition, request, context.signal)
      : NOTHING_HELD;
  const grant = needsGrant ? await grantFor(context, tenant, request, call.arguments) : null;
  return { request, ...(body.withArguments ? call : NOTHING_HELD), grant };
}
