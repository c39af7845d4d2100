/** Sends queries to the services behind the front, and reads the encrypted pages and reports that they return. */

import { Readable } from "node:stream";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { Report } from "@headgate/replay";
import { QUERY_SERVICES, type QueryBody, type ReplyBody, type ReplyOf, type Sealed } from "@headgate/schemas";
import type { FastifyRequest } from "fastify";
import type { Front } from "../front.ts";
import { refuseIfRevoked } from "../http/authorization.ts";
import { overloaded, Refusal } from "../refusal.ts";

/** How much longer a query may take than a decision. The service may have to read a page's arguments from the log. */
const QUERY_EXTRA_MS = 7000;

/**
 * Sends a query to the service that can answer it. `what` names the thing that was sought, for the message of a 404.
 */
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

/** Decrypts and decompresses the bulk data in a service's reply. */
export function unpack({ sealer }: Front, tenant: string, sealed: Sealed): Promise<Buffer> {
  return promisify(gunzip)(sealer.open(tenant, sealed));
}

/** Reads the report of a replay or a shadow policy out of a reply. */
export async function unpackReport(front: Front, tenant: string, sealed: Sealed): Promise<Report> {
  return JSON.parse((await unpack(front, tenant, sealed)).toString());
}

type Page<Cursor> = { readonly lines: Sealed; readonly next: Cursor | null };

/**
 * Streams an export page by page, and stops if the caller's key is revoked. The route fetches the first page itself,
 * because an error after that can only break the connection.
 */
export function streamPages<Cursor>(
  front: Front,
  request: FastifyRequest,
  first: Page<Cursor>,
  fetchPage: (cursor: Cursor) => Promise<Page<Cursor>>,
): Readable {
  async function* pages(): AsyncGenerator<Buffer> {
    for (let page = first; ; page = await fetchPage(page.next)) {
      front.stopping.throwIfAborted();
      refuseIfRevoked(front, request);
      yield await unpack(front, request.sender.tenant, page.lines);
      if (!page.next) return;
    }
  }
  return Readable.from(pages(), { objectMode: false });
}
