import { clock } from "@headgate/clock";
import type { FoundRequest, QueryFor, QueryOf, ReplyBody, Request } from "@headgate/schemas";
import { grantFor } from "./grants.ts";
import { bytesOf, NOTHING_HELD } from "./held-calls.ts";
import type { Desk } from "./parts.ts";

const READS_AT_ONCE = 8;
/** A page ends early once it holds this much, so that its reply fits in one append. */
const PAGE_BYTES = 4 * 1024 * 1024;

export async function replyTo(desk: Desk, tenant: string, body: QueryFor<"approvals">): Promise<ReplyBody> {
  await desk.follower.catchUp(desk.signal);
  if (body.kind === "ListMandates") return desk.mandates.mandates(tenant, body);
  if (body.kind === "ListRuns") return desk.mandates.runs(tenant, body);
  if (body.kind === "ShowEvidence") return desk.mandates.evidence(tenant, body);
  if (body.kind === "ListReceipts") return desk.mandates.receipts(tenant, body);
  if (body.kind === "ShowReceipt") return desk.mandates.receipt(tenant, body);
  if (body.kind === "ListRequests") return listRequests(desk, tenant, body);
  const request = desk.view.get(tenant, body.id, clock.nowMs());
  const requests = request ? [await complete(desk, tenant, body, request)] : [];
  return { kind: "RequestsFound", requests, total: requests.length, next: null };
}

async function listRequests(desk: Desk, tenant: string, body: QueryOf<"ListRequests">): Promise<ReplyBody> {
  const { filter, before, limit } = body;
  const { requests: matching, total } = desk.view.find(tenant, filter, before, limit + 1, clock.nowMs());
  const requests: FoundRequest[] = [];
  let bytes = 0;
  while (requests.length < Math.min(limit, matching.length) && bytes < PAGE_BYTES) {
    const some = matching.slice(requests.length, Math.min(limit, requests.length + READS_AT_ONCE));
    for (const found of await Promise.all(some.map((request) => complete(desk, tenant, body, request)))) {
      if (bytes >= PAGE_BYTES) break;
      requests.push(found);
      bytes += bytesOf(found) + JSON.stringify(found.request).length;
    }
  }
  const next = requests.length < matching.length ? (requests.at(-1)?.request.sequence ?? null) : null;
  return { kind: "RequestsFound", requests, total, next };
}

async function complete(
  desk: Desk,
  tenant: string,
  body: QueryOf<"ListRequests" | "ShowRequest">,
  request: Request,
): Promise<FoundRequest> {
  const needsGrant = body.kind === "ShowRequest" && body.withGrant && request.approvedAtMs !== null;
  const call =
    body.withArguments || needsGrant ? await desk.heldCalls.of(desk.partition, request, desk.signal) : NOTHING_HELD;
  const grant = needsGrant ? await grantFor(desk, tenant, request, call.arguments) : null;
  return { request, ...(body.withArguments ? call : NOTHING_HELD), grant };
}
