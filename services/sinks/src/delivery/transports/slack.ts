/** The transport for a Slack incoming webhook. It posts one message for each event. */

import type { AuditEvent, SettingsOf } from "@headgate/audit";
import { slackOf } from "../formats/index.ts";
import { deferredByReply, describeReply, openHttp, succeeded } from "./http.ts";
import { DELIVERED, type DeliveryResult, rejected, type ServerInfo, type Transport } from "./transport.ts";

/**
 * The errors that are a message's own fault. Slack's other errors, including some 400s, concern the webhook or its
 * channel.
 */
const BAD_MESSAGE = /^(invalid_payload|invalid_blocks|invalid_attachments|no_text|too_many_attachments)/;

export function openSlack(settings: SettingsOf<"slack">, server: ServerInfo): Transport {
  const http = openHttp(server);

  async function post(event: AuditEvent, signal: AbortSignal): Promise<DeliveryResult> {
    const headers = { "content-type": "application/json; charset=utf-8" };
    const body = JSON.stringify(slackOf(event, server));
    const reply = await http.send({ url: new URL(settings.url), headers, body }, signal);
    if (succeeded(reply)) return DELIVERED;
    const isFinal = reply.status === 413 || (reply.status === 400 && BAD_MESSAGE.test(reply.text));
    return isFinal ? rejected(describeReply(reply)) : deferredByReply(reply);
  }

  return {
    eventsMax: 1,
    send: (events, signal) => Promise.all(events.map((event) => post(event, signal))),
    close: http.close,
  };
}
