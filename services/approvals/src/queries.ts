import { deadLetter } from "@headgate/history";
import type { Claim, Partition } from "@headgate/log";
import {
  type FoundRequest,
  type Query,
  type QueryOf,
  type ReplyBody,
  type Request,
  tenantKey,
  Undecodable,
} from "@headgate/schemas";
import { grantFor } from "./grants.ts";
import { bytesOf, NOTHING_HELD } from "./held-calls.ts";
import type { Desk } from "./parts.ts";

const QUERIES_AT_ONCE_MAX = 32;
const READS_AT_ONCE = 8;
/** A page ends early once it holds this much, so that its reply fits in one append. */
const PAGE_BYTES = 4 * 1024 * 1024;
/** No front waits longer than this. */
const QUERY_MS_MAX = 75_000;

/** Answers a partition's queries side by side. An answer given twice does no harm. */
export async function answerQueries(desk: Desk, claim: Claim): Promise<void> {
  const { log, codecs, signal } = desk;
  const at: Partition = { topic: "queries", partition: desk.partition };
  const { start, end } = await log.bounds(at);
  const from = Math.max(start, (await claim.committed()) ?? start);
  const answering = new Set<Promise<unknown>>();
  try {
    for await (const { records, nextOffset } of log.read(at, { from, signal })) {
      // Only a backlog is judged by its age, so a broker whose clock is wrong cannot silence the service.
      const awaited = records.filter(
        ({ offset, appendedAtMs }) => offset >= end || Date.now() - appendedAtMs < QUERY_MS_MAX,
      );
      for (const [record, query] of await codecs.queries.decodeAll(awaited)) {
        if (query instanceof Undecodable) {
          await deadLetter(desk, at, record, query.reason);
          continue;
        }
        const answered: Promise<unknown> = answer(desk, query).finally(() => answering.delete(answered));
        if (answering.add(answered).size >= QUERIES_AT_ONCE_MAX) await Promise.race(answering);
      }
      claim.commit(nextOffset);
    }
  } finally {
    await Promise.all(answering);
  }
}

async function answer(desk: Desk, query: Query): Promise<void> {
  const { appender, codecs, logger, signal } = desk;
  const report = (err: unknown): ReplyBody => {
    if (!signal.aborted) logger.error({ err, tenant: query.tenant }, "a query could not be answered");
    return { kind: "QueryFailed" };
  };
  const body = await replyTo(desk, query).catch(report);
  const record = { key: tenantKey(query.tenant), value: codecs.replies.encode({ cause: query.id, body }) };
  await appender.append({ topic: "replies", partition: 0 }, record, signal).catch(report);
}

async function replyTo(desk: Desk, query: Query): Promise<ReplyBody> {
  const { tenant, body } = query;
  await desk.follower.catchUp(desk.signal);
  if (body.kind === "ListMandates") return desk.mandates.mandates(tenant, body);
  if (body.kind === "ListRuns") return desk.mandates.runs(tenant, body);
  if (body.kind === "ShowEvidence") return desk.mandates.evidence(tenant, body);
  if (body.kind === "ListRequests") return listRequests(desk, tenant, body);
  const request = desk.view.get(tenant, body.id, Date.now());
  const requests = request ? [await complete(desk, tenant, body, request)] : [];
  return { kind: "RequestsFound", requests, total: requests.length, next: null };
}

async function listRequests(desk: Desk, tenant: string, body: QueryOf<"ListRequests">): Promise<ReplyBody> {
  const { filter, before, limit } = body;
  const { requests: matching, total } = desk.view.find(tenant, filter, before, limit + 1, Date.now());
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
