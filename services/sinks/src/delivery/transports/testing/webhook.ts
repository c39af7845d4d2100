/** A mock of a webhook's receiver. */

import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { startReceiver } from "./receiver.ts";

export const newSigningSecret = (bytes = 32) => `whsec_${randomBytes(bytes).toString("base64")}`;

/** Keeps only what the Standard Webhooks library verifies. Like many receivers, it says 400 to the rest. */
export async function startWebhook(certificate?: { key: string; cert: string }) {
  const secret = newSigningSecret();
  const verifier = new Webhook(secret);
  const received = [];
  const receiver = await startReceiver(({ headers, body }) => {
    try {
      received.push({ id: headers["webhook-id"], body: verifier.verify(body, headers) });
      return { status: 204 };
    } catch (error) {
      return { status: 400, body: error.message };
    }
  }, certificate);
  const settings = {
    type: "webhook",
    url: `${receiver.url}/hook`,
    secret,
    ...(certificate && { ca: certificate.cert }),
  };
  return { ...receiver, received, settings };
}
