/** Elasticsearch and OpenSearch, which share the `_bulk` API. */
import type { AuditEvent, SettingsOf } from "@headgate/audit";
import { z } from "zod";
import { documentsOf } from "../formats/index.ts";
import { type Answer, inBatches } from "./batches.ts";
import { DELIVERED, deferred, rejected } from "./fates.ts";
import { deferredBy, jsonIn, openHttp, reasonIn, succeeded, under } from "./http.ts";
import { inParts } from "./parts.ts";
import type { Fate, Surroundings, Transport } from "./port.ts";

type Settings = SettingsOf<"elasticsearch" | "opensearch">;

const EVENTS_MAX = 1000;
const REQUEST_BYTES_MAX = 4 * 1024 * 1024;
/** A reason may quote the value that did not fit. */
const REPLY_BYTES_PER_DOCUMENT = 2048;
const REPLY_BYTES_MIN = 64 * 1024;
const REPLY_FIELDS = "error,items.*.status,items.*.error.type,items.*.error.reason";

/** Left to guess, an index takes a first session named 2026-01-01 for a date, and then refuses every other name. */
const NEW_INDEX = { mappings: { date_detection: false, properties: { "@timestamp": { type: "date" } } } };

/** A closed index, an alias with no write index and a missing pipeline are 400s too, but no fault of the document. */
const BAD_DOCUMENT = /^(mapper_parsing|document_parsing|strict_dynamic_mapping)_exception|immense term|: mapper \[/;

const item = z.object({
  status: z.int(),
  error: z.object({ type: z.string(), reason: z.string().nullish() }).optional(),
});

/** The count is checked first: to find fault with each item of an endless list would hold up every other sink. */
function bulkReplyTo(count: number) {
  const counted = z.custom<unknown[]>((items) => Array.isArray(items) && items.length === count);
  return z.object({ items: counted.pipe(z.array(z.object({ create: item }))) });
}

export function openBulk(settings: Settings, surroundings: Surroundings): Transport {
  const http = openHttp(surroundings, settings.ca);
  let hasOfferedIndex = false;

  function actionsOf(event: AuditEvent): string[] {
    const stamp = { "@timestamp": new Date(Math.round(event.at * 1000)).toISOString() };
    return documentsOf(settings.format, event, surroundings).map(
      ({ id, body }) => `${JSON.stringify({ create: { _id: id } })}\n${JSON.stringify({ ...stamp, ...body })}\n`,
    );
  }

  async function post(actions: readonly string[], signal: AbortSignal): Promise<Answer> {
    if (!hasOfferedIndex) {
      const request = { url: under(settings.url, settings.index), body: JSON.stringify(NEW_INDEX) };
      const reply = await http.send({ ...request, method: "PUT", headers: headersOf(settings, "json") }, signal);
      // Any other refusal means that the name is taken, or that the index is not ours to make.
      if (reply.status === 401 || reply.status === 429 || reply.status >= 500) return deferredBy(reply);
      hasOfferedIndex = true;
    }
    const url = under(settings.url, `${settings.index}/_bulk`);
    url.searchParams.set("filter_path", REPLY_FIELDS);
    const headers = headersOf(settings, "x-ndjson");
    const replyBytesMax = REPLY_BYTES_MIN + REPLY_BYTES_PER_DOCUMENT * actions.length;
    const reply = await http.send({ url, headers, body: actions.join(""), replyBytesMax }, signal);
    if (reply.status === 413) return { kind: "refused", reason: reasonIn(reply) };
    if (!succeeded(reply)) return deferredBy(reply);
    const items = jsonIn(reply, bulkReplyTo(actions.length))?.items;
    if (!items) return deferred(`HTTP ${reply.status}, but with no result for each document`);
    return { kind: "judged", fates: items.map(({ create }) => fateOf(create, reply.afterMs)) };
  }

  return {
    eventsMax: EVENTS_MAX,
    send: inParts(actionsOf, inBatches<string>({ bytesMax: REQUEST_BYTES_MAX, bytesOf: Buffer.byteLength, post })),
    close: http.close,
  };
}

function headersOf({ api_key, username, password }: Settings, subtype: string): Record<string, string> {
  const headers = { "content-type": `application/${subtype}` };
  if (api_key) return { ...headers, authorization: `ApiKey ${api_key}` };
  return username ? { ...headers, authorization: `Basic ${btoa(`${username}:${password}`)}` } : headers;
}

function fateOf({ status, error }: z.infer<typeof item>, afterMs: number | undefined): Fate {
  if (status === 200 || status === 201 || status === 409) return DELIVERED;
  const reason = error ? `${error.type}: ${error.reason ?? `status ${status}`}` : `status ${status}`;
  return status === 400 && BAD_DOCUMENT.test(reason) ? rejected(reason) : deferred(reason, afterMs);
}
