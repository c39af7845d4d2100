/** Appends events to `tool-events`, and reads one back. */

import { type NewRecord, OffsetOutOfRange, type Partition } from "@headgate/log";
import { formatEventId, type ToolEvent, tenantKey, Undecodable } from "@headgate/schemas";
import { readDecisions, type Topics, tenantPartition } from "./decisions.ts";

/** A record, and the partition that it goes to. */
export type OutgoingRecord = { readonly to: Partition; readonly record: NewRecord };

/** Encodes an event for its tenant's partition. */
export function encodeEvent(
  { log, codecs }: Topics,
  event: ToolEvent,
  partition = tenantPartition(log, event.metadata.tenant),
): OutgoingRecord {
  const record = { key: tenantKey(event.metadata.tenant), value: codecs["tool-events"].encode(event) };
  return { to: { topic: "tool-events", partition }, record };
}

/** The tenant of events that concern no tenant: probes and signing keys. */
export const NO_TENANT = "";

/**
 * Appends an event once, and resolves when it has been decided. It is for a sender that does not follow `decisions`
 * anyway.
 */
export async function appendAndAwait(topics: Topics, event: ToolEvent, signal: AbortSignal): Promise<void> {
  const { to, record } = encodeEvent(topics, event);
  const { end: from } = await topics.log.bounds({ topic: "decisions", partition: to.partition });
  await topics.log.append(to, [record]);
  const id = formatEventId(event.metadata.id);
  for await (const { committed } of readDecisions(topics, to.partition, { from, signal })) {
    if (committed.some(({ decision: { cause } }) => cause && formatEventId(cause) === id)) return;
  }
  throw signal.reason;
}

/** The event at an offset, or null if the log no longer keeps it. */
export async function readEvent(
  { log, codecs }: Topics,
  partition: number,
  offset: number,
  signal: AbortSignal,
): Promise<ToolEvent | null> {
  try {
    for await (const batch of log.read(
      { topic: "tool-events", partition },
      { from: offset, until: offset + 1, signal },
    )) {
      for (const [, event] of await codecs["tool-events"].decodeAll(batch.records)) {
        if (!(event instanceof Undecodable)) return event;
      }
    }
  } catch (error) {
    if (!(error instanceof OffsetOutOfRange)) throw error;
  }
  signal.throwIfAborted();
  return null;
}
