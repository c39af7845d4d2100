import type { AuditEvent, SettingsOf } from "@headgate/audit";
import { slackOf } from "../formats/index.ts";
import { DELIVERED, rejected } from "./fates.ts";
import { deferredBy, openHttp, reasonIn, succeeded } from "./http.ts";
import type { Fate, Surroundings, Transport } from "./port.ts";

/** Slack's other refusals, 400s among them, concern the hook or its channel. */
const BAD_MESSAGE = /^(invalid_payload|invalid_blocks|invalid_attachments|no_text|too_many_attachments)/;

export function openSlack(settings: SettingsOf<"slack">, surroundings: Surroundings): Transport {
  const http = openHttp(surroundings);

  async function post(event: AuditEvent, signal: AbortSignal): Promise<Fate> {
    const headers = { "content-type": "application/json; charset=utf-8" };
    const body = JSON.stringify(slackOf(event, surroundings));
    const reply = await http.send({ url: new URL(settings.url), headers, body }, signal);
    if (succeeded(reply)) return DELIVERED;
    const isFinal = reply.status === 413 || (reply.status === 400 && BAD_MESSAGE.test(reply.text));
    return isFinal ? rejected(reasonIn(reply)) : deferredBy(reply);
  }

  return {
    eventsMax: 1,
    send: (events, signal) => Promise.all(events.map((event) => post(event, signal))),
    close: http.close,
  };
}
