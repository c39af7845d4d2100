/** A mock of Splunk. */

import { randomUUID } from "node:crypto";
import { parsed, startReceiver } from "./receiver.ts";

const KEYS = ["time", "host", "source", "sourcetype", "index", "event", "fields"];

const says = (status, code, text, index?) => ({ status, body: { text, code, "invalid-event-number": index } });

/** An HTTP Event Collector with one token. It keeps nothing of a request that it refuses. */
export async function startSplunk({ bytesMax = 1_000_000, eventBytesMax = 5_242_880, acknowledges = false } = {}) {
  const token = randomUUID();
  const received = [];

  function faultIn(line, index) {
    const envelope = parsed(line);
    const isSound = envelope && Object.keys(envelope).every((key) => KEYS.includes(key));
    if (!isSound || Buffer.byteLength(line) > eventBytesMax || Number.isNaN(Number(envelope.time ?? 0)))
      return says(400, 6, "Invalid data format", index);
    if (envelope.event === undefined) return says(400, 12, "Event field is required", index);
    if (envelope.event === "") return says(400, 13, "Event field cannot be blank", index);
    if (!["main", "security"].includes(envelope.index ?? "main")) return says(400, 7, "Incorrect index", index);
    return undefined;
  }

  const receiver = await startReceiver(({ method, url, headers, body }) => {
    if (method !== "POST" || url.pathname !== "/services/collector/event")
      return says(404, 404, "The requested URL was not found on this server.");
    if (!headers.authorization) return says(401, 2, "Token is required");
    if (!headers.authorization.startsWith("Splunk ")) return says(401, 3, "Invalid authorization");
    if (headers.authorization !== `Splunk ${token}`) return says(403, 4, "Invalid token");
    if (acknowledges && !headers["x-splunk-request-channel"]) return says(400, 10, "Data channel is missing");
    if (body.length > bytesMax) return { status: 413, body: `<h1>Content-Length of ${body.length} too large</h1>` };
    const lines = body.toString().split("\n").filter(Boolean);
    if (lines.length === 0) return says(400, 5, "No data");
    const fault = lines.map(faultIn).find(Boolean);
    if (fault) return fault;
    received.push(...lines.map(parsed));
    return says(200, 0, "Success");
  });
  return { ...receiver, received, settings: { type: "splunk", url: receiver.url, token, index: "security" } };
}
