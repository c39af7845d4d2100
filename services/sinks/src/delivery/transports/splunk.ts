/** The transport for Splunk's HTTP Event Collector. */

import type { AuditEvent, SettingsOf } from "@headgate/audit";
import { z } from "zod";
import { documentsOf } from "../formats/index.ts";
import { type BatchResult, sendInBatches, sendInParts } from "./batches.ts";
import { deferredByReply, describeReply, joinUrl, openHttp, parseReply, succeeded } from "./http.ts";
import { DELIVERED, deferred, type ServerInfo, type Transport } from "./transport.ts";

const EVENTS_MAX = 500;
/** The smallest `max_content_length` that Splunk has shipped with. */
const REQUEST_BYTES_MAX = 1_000_000;
/**
 * The codes for a bad format, no event, a blank event and bad indexed fields. Every other 400 concerns the token, index
 * or channel.
 */
const BAD_EVENT_CODES = [6, 12, 13, 15];

const collectorReply = z.object({ code: z.int(), "invalid-event-number": z.int().optional() });

export function openSplunk(settings: SettingsOf<"splunk">, server: ServerInfo): Transport {
  const http = openHttp(server, settings.ca);
  const { format, index } = settings;

  function envelopesOf(event: AuditEvent): string[] {
    const envelope = { time: event.at, source: "headgate", sourcetype: `headgate:${format}`, index };
    return documentsOf(format, event, server).map(({ body }) => `${JSON.stringify({ ...envelope, event: body })}\n`);
  }

  async function post(envelopes: readonly string[], signal: AbortSignal): Promise<BatchResult> {
    const headers = { authorization: `Splunk ${settings.token}`, "content-type": "application/json" };
    const reply = await http.send({ url: collectorAt(settings.url), headers, body: envelopes.join("") }, signal);
    const parsedReply = parseReply(reply, collectorReply);
    if (succeeded(reply)) {
      if (!parsedReply) return deferred(`HTTP ${reply.status}, but not from an HTTP Event Collector`);
      return { kind: "processed", results: envelopes.map(() => DELIVERED) };
    }
    // Splunk does not promise to keep the events ahead of a bad one, so they are sent again.
    if (reply.status === 413 || (reply.status === 400 && parsedReply && BAD_EVENT_CODES.includes(parsedReply.code)))
      return { kind: "refused", reason: describeReply(reply), suspect: parsedReply?.["invalid-event-number"] };
    return deferredByReply(reply);
  }

  const send = sendInBatches<string>({ bytesMax: REQUEST_BYTES_MAX, bytesOf: Buffer.byteLength, post });
  return { eventsMax: EVENTS_MAX, send: sendInParts(envelopesOf, send), close: http.close };
}

/**
 * Returns the collector's URL. Splunk's documentation gives the address both with and without its path, so either is
 * accepted.
 */
function collectorAt(address: string): URL {
  const url = new URL(address);
  url.pathname = url.pathname.replace(/\/services\/collector(\/event(\/1\.0)?)?\/?$/, "");
  return joinUrl(url.href, "services/collector/event");
}
