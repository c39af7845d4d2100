/** A mock of Slack. */

import { randomBytes } from "node:crypto";
import { parsed, startReceiver } from "./receiver.ts";

const fits = (text, lengthMax) => text?.text?.length > 0 && text.text.length <= lengthMax;

function isSound({ type, text, fields, elements }) {
  if (type === "header") return text?.type === "plain_text" && fits(text, 150);
  if (type === "context")
    return elements?.length > 0 && elements.length <= 10 && elements.every((one) => fits(one, 3000));
  if (type !== "section" || !(text || fields)) return false;
  return (!text || fits(text, 3000)) && (!fields || (fields.length <= 10 && fields.every((one) => fits(one, 2000))));
}

/** An incoming webhook that takes a burst, and then one message a second. Slack does not publish its burst's size. */
export async function startSlack({ burst = 5, nowMs = Date.now } = {}) {
  const path = `/services/T0000/B0000/${randomBytes(12).toString("hex")}`;
  const received = [];
  let allowance = burst;
  let countedMs = nowMs();
  const receiver = await startReceiver(({ method, url, headers, body }) => {
    if (method !== "POST" || url.pathname !== path) return { status: 404, body: "no_service" };
    allowance = Math.min(burst, allowance + (nowMs() - countedMs) / 1000);
    countedMs = nowMs();
    if (allowance < 1) return { status: 429, body: "rate_limited", headers: { "retry-after": "1" } };
    allowance -= 1;
    const message = headers["content-type"]?.startsWith("application/json") && parsed(body);
    if (!message) return { status: 400, body: "invalid_payload" };
    const { text, blocks = [] } = message;
    if (!text && blocks.length === 0) return { status: 400, body: "no_text" };
    if (blocks.length > 50 || !blocks.every(isSound)) return { status: 400, body: "invalid_blocks" };
    received.push(message);
    return { status: 200, body: "ok" };
  });
  return { ...receiver, received, settings: { type: "slack", url: receiver.url + path } };
}
