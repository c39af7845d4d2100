/**
 * What the firewall does when no decision comes in time. It answers by itself, and writes that answer to the spool on
 * disk, from which it reaches the log once the outage is over.
 */
import { encodeEvent } from "@headgate/event-store";
import type { EventBody } from "@headgate/schemas";
import type { Front } from "../front.ts";
import { overloaded } from "../refusal.ts";
import type { Reply } from "../stream/pending-replies.ts";
import type { Sender } from "../stream/stream.ts";

const DECIDER_BEHIND = "The decider is overloaded. Try again.";
const SPOOL_FULL = "No decision came in time, and this server has no room left to note what it lets through.";

/** Refuses a request whose decider is only behind. If that counted as an outage, a flood would get calls allowed. */
export function refuseIfOverloaded({ metrics }: Front, reply: Reply): void {
  if (reply.kind === "overloaded") throw overloaded(metrics, "decider_behind", 503, DECIDER_BEHIND);
}

/**
 * Spools the event that records a degraded answer. If the spool is full the request is refused, since nothing may be
 * let through unrecorded. Only a denial can be given without its record.
 */
export function recordDegraded({ stream, metrics }: Front, sender: Sender, body: EventBody): void {
  const event = encodeEvent(stream.topics, { metadata: stream.newMetadata(sender, "spool"), body });
  const isDenial = body.kind === "CallDegraded" && !body.allowed;
  if (!stream.spool.keep([event]) && !isDenial) throw overloaded(metrics, "spool_full", 503, SPOOL_FULL);
  metrics.degraded.inc();
}
