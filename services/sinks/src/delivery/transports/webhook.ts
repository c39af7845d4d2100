import { createHmac } from "node:crypto";
import type { SettingsOf } from "@headgate/audit";
import pLimit from "p-limit";
import { documentsOf } from "../formats/index.ts";
import { DELIVERED, failed, rejected } from "./fates.ts";
import { deferredBy, openHttp, reasonIn, succeeded } from "./http.ts";
import { inParts } from "./parts.ts";
import type { Fate, Surroundings, Transport } from "./port.ts";

const EVENTS_MAX = 128;
const IN_FLIGHT_MAX = 8;
/** Not 400, which is what many receivers say to a wrong signature: that would make a dead letter of every event. */
const FINAL_STATUSES = [413, 422];

export function openWebhook(settings: SettingsOf<"webhook">, surroundings: Surroundings): Transport {
  const http = openHttp(surroundings, settings.ca);
  const key = Buffer.from(settings.secret.slice("whsec_".length), "base64");

  async function post(id: string, body: string, signal: AbortSignal): Promise<Fate> {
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
    return FINAL_STATUSES.includes(reply.status) ? rejected(reasonIn(reply)) : deferredBy(reply);
  }

  return {
    eventsMax: EVENTS_MAX,
    send: inParts(
      (event) => documentsOf(settings.format, event, surroundings),
      (documents, signal) => {
        let setback: Fate | undefined;
        return pLimit(IN_FLIGHT_MAX).map(documents, async ({ id, body }) => {
          if (setback) return setback;
          const fate = await post(id, JSON.stringify(body), signal).catch(failed);
          if (fate.kind === "deferred") setback ??= fate;
          return fate;
        });
      },
    ),
    close: http.close,
  };
}
