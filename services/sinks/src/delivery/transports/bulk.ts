/** The transport for Elasticsearch and OpenSearch, which share the `_bulk` API. */

import { type AuditEvent, type SettingsOf, timeMsOf } from "@headgate/audit";
import { z } from "zod";
import { documentsOf } from "../formats/index.ts";
import { type BatchResult, sendInBatches, sendInParts } from "./batches.ts";
import { deferredByReply, describeReply, joinUrl, openHttp, parseReply, succeeded } from "./http.ts";
import { DELIVERED, type DeliveryResult, deferred, rejected, type ServerInfo, type Transport } from "./transport.ts";

type Settings = SettingsOf<"elasticsearch" | "opensearch">;

const EVENTS_MAX = 1000;
const REQUEST_BYTES_MAX = 4 * 1024 * 1024;
/** How much of the reply is read for each document. An error's reason may quote the value that did not fit. */
const REPLY_BYTES_PER_DOCUMENT = 2048;
const REPLY_BYTES_MIN = 64 * 1024;
const REPLY_FIELDS = "error,items.*.status,items.*.error.type,items.*.error.reason";

/**
 * Date detection is off, or an index would take a first session named 2026-01-01 for a date, and then refuse every
 * other name.
 */
const NEW_INDEX = { mappings: { date_detection: false, properties: { "@timestamp": { type: "date" } } } };

/**
 * The errors that are a document's own fault. A closed index, an alias with no write index and a missing pipeline also
 * give a 400.
 */
const BAD_DOCUMENT = /^(mapper_parsing|document_parsing|strict_dynamic_mapping)_exception|immense term|: mapper \[/;

const item = z.object({
  status: z.int(),
  error: z.object({ type: z.string(), reason: z.string().nullish() }).optional(),
});

/**
 * The schema of a reply. It checks the count first, because validating each item of a huge list would delay every other
 * sink.
 */
function bulkReplyTo(count: number) {
  const counted = z.custom<unknown[]>((items) => Array.isArray(items) && items.length === count);
  return z.object({ items: counted.pipe(z.array(z.object({ create: item }))) });
}

export function openBulk(settings: Settings, server: ServerInfo): Transport {
  const http = openHttp(server, settings.ca);
  let hasTriedToCreateIndex = false;

  function actionsOf(event: AuditEvent): string[] {
    const stamp = { "@timestamp": new Date(timeMsOf(event)).toISOString() };
    return documentsOf(settings.format, event, server).map(
      ({ id, body }) => `${JSON.stringify({ create: { _id: id } })}\n${JSON.stringify({ ...stamp, ...body })}\n`,
    );
  }

  async function post(actions: readonly string[], signal: AbortSignal): Promise<BatchResult> {
    if (!hasTriedToCreateIndex) {
      const request = { url: joinUrl(settings.url, settings.index), body: JSON.stringify(NEW_INDEX) };
      const reply = await http.send({ ...request, method: "PUT", headers: headersOf(settings, "json") }, signal);
      // Any other refusal means that the index exists, or that these credentials may not create it.
      if (reply.status === 401 || reply.status === 429 || reply.status >= 500) return deferredByReply(reply);
      hasTriedToCreateIndex = true;
    }
    const url = joinUrl(settings.url, `${settings.index}/_bulk`);
    url.searchParams.set("filter_path", REPLY_FIELDS);
    const headers = headersOf(settings, "x-ndjson");
    const replyBytesMax = REPLY_BYTES_MIN + REPLY_BYTES_PER_DOCUMENT * actions.length;
    const reply = await http.send({ url, headers, body: actions.join(""), replyBytesMax }, signal);
    if (reply.status === 413) return { kind: "refused", reason: describeReply(reply) };
    if (!succeeded(reply)) return deferredByReply(reply);
    const items = parseReply(reply, bulkReplyTo(actions.length))?.items;
    if (!items) return deferred(`HTTP ${reply.status}, but with no result for each document`);
    return { kind: "processed", results: items.map(({ create }) => resultOf(create, reply.afterMs)) };
  }

  const send = sendInBatches<string>({ bytesMax: REQUEST_BYTES_MAX, bytesOf: Buffer.byteLength, post });
  return { eventsMax: EVENTS_MAX, send: sendInParts(actionsOf, send), close: http.close };
}

function headersOf({ api_key, username, password }: Settings, subtype: string): Record<string, string> {
  const headers = { "content-type": `application/${subtype}` };
  if (api_key) return { ...headers, authorization: `ApiKey ${api_key}` };
  return username ? { ...headers, authorization: `Basic ${btoa(`${username}:${password}`)}` } : headers;
}

function resultOf({ status, error }: z.infer<typeof item>, afterMs: number | undefined): DeliveryResult {
  if (status === 200 || status === 201 || status === 409) return DELIVERED;
  const reason = error ? `${error.type}: ${error.reason ?? `status ${status}`}` : `status ${status}`;
  return status === 400 && BAD_DOCUMENT.test(reason) ? rejected(reason) : deferred(reason, afterMs);
}
