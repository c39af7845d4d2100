import type { AuditEvent, SettingsOf } from "@headgate/audit";
import { z } from "zod";
import { documentsOf } from "../formats/index.ts";
import { type Answer, inBatches } from "./batches.ts";
import { DELIVERED, deferred } from "./fates.ts";
import { deferredBy, jsonIn, openHttp, reasonIn, succeeded, under } from "./http.ts";
import { inParts } from "./parts.ts";
import type { Surroundings, Transport } from "./port.ts";

const EVENTS_MAX = 500;
/** The smallest `max_content_length` that Splunk has shipped with. */
const REQUEST_BYTES_MAX = 1_000_000;
/** Bad format, no event, a blank event, bad indexed fields. Every other 400 concerns the token, index or channel. */
const BAD_EVENT_CODES = [6, 12, 13, 15];

const collectorReply = z.object({ code: z.int(), "invalid-event-number": z.int().optional() });

export function openSplunk(settings: SettingsOf<"splunk">, surroundings: Surroundings): Transport {
  const http = openHttp(surroundings, settings.ca);
  const { format, index } = settings;

  function envelopesOf(event: AuditEvent): string[] {
    const envelope = { time: event.at, source: "headgate", sourcetype: `headgate:${format}`, index };
    return documentsOf(format, event, surroundings).map(
      ({ body }) => `${JSON.stringify({ ...envelope, event: body })}\n`,
    );
  }

  async function post(envelopes: readonly string[], signal: AbortSignal): Promise<Answer> {
    const headers = { authorization: `Splunk ${settings.token}`, "content-type": "application/json" };
    const reply = await http.send({ url: collectorAt(settings.url), headers, body: envelopes.join("") }, signal);
    const said = jsonIn(reply, collectorReply);
    if (succeeded(reply)) {
      if (!said) return deferred(`HTTP ${reply.status}, but not from an HTTP Event Collector`);
      return { kind: "judged", fates: envelopes.map(() => DELIVERED) };
    }
    // Splunk does not promise to keep the events ahead of a bad one, so they are sent again.
    if (reply.status === 413 || (reply.status === 400 && said && BAD_EVENT_CODES.includes(said.code)))
      return { kind: "refused", reason: reasonIn(reply), suspect: said?.["invalid-event-number"] };
    return deferredBy(reply);
  }

  return {
    eventsMax: EVENTS_MAX,
    send: inParts(envelopesOf, inBatches<string>({ bytesMax: REQUEST_BYTES_MAX, bytesOf: Buffer.byteLength, post })),
    close: http.close,
  };
}

/** Splunk's own pages give the address both with its path and without. */
function collectorAt(address: string): URL {
  const url = new URL(address);
  url.pathname = url.pathname.replace(/\/services\/collector(\/event(\/1\.0)?)?\/?$/, "");
  return under(url.href, "services/collector/event");
}
