/**
 * The transport for webhooks. It posts each document on its own, signed as the Standard Webhooks specification says.
 */

import { createHmac } from "node:crypto";
import type { SettingsOf } from "@headgate/audit";
import pLimit from "p-limit";
import { documentsOf } from "../formats/index.ts";
import { sendInParts } from "./batches.ts";
import { deferredByReply, describeReply, openHttp, succeeded } from "./http.ts";
import {
  DELIVERED,
  type DeliveryResult,
  deferredByError,
  rejected,
  type ServerInfo,
  type Transport,
} from "./transport.ts";

const EVENTS_MAX = 128;
const IN_FLIGHT_MAX = 8;
/**
 * The statuses that reject an event. Many receivers answer a wrong signature with 400, so including that would make a
 * dead letter of every event.
 */
const FINAL_STATUSES = [413, 422];

export function openWebhook(settings: SettingsOf<"webhook">, server: ServerInfo): Transport {
  const http = openHttp(server, settings.ca);
  const key = Buffer.from(settings.secret.slice("whsec_".length), "base64");

  async function post(id: string, body: string, signal: AbortSignal): Promise<DeliveryResult> {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": `v1,${signature}`,
    };
    const reply = await http.send({ url: new URL(settings.url), headers, body }, signal);
    if (succeeded(reply)) return DELIVERED;
    return FINAL_STATUSES.includes(reply.status) ? rejected(describeReply(reply)) : deferredByReply(reply);
  }

  return {
    eventsMax: EVENTS_MAX,
    send: sendInParts(
      (event) => documentsOf(settings.format, event, server),
      (documents, signal) => {
        let deferral: DeliveryResult | undefined;
        return pLimit(IN_FLIGHT_MAX).map(documents, async ({ id, body }) => {
          if (deferral) return deferral;
          const result = await post(id, JSON.stringify(body), signal).catch(deferredByError);
          if (result.kind === "deferred") deferral ??= result;
          return result;
        });
      },
    ),
    close: http.close,
  };
}
