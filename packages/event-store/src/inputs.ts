import { type NewRecord, OffsetOutOfRange, type Partition } from "@headgate/log";
import { formatEventId, type ToolEvent, tenantKey, Undecodable } from "@headgate/schemas";
import { readDecisions, type Topics, tenantPartition } from "./decisions.ts";

/** A record, and where it goes. */
export type Posting = { readonly to: Partition; readonly record: NewRecord };

export function eventPosting(
  { log, codecs }: Topics,
  event: ToolEvent,
  partition = tenantPartition(log, event.metadata.tenant),
): Posting {
  const record = { key: tenantKey(event.metadata.tenant), value: codecs["tool-events"].encode(event) };
  return { to: { topic: "tool-events", partition }, record };
}

/** The tenant of events that concern no tenant: probes and signing keys. */
export const NO_TENANT = "";

/** For a sender that follows no decisions. It appends once, and resolves when the event has been decided. */
export async function appendAndAwait(topics: Topics, event: ToolEvent, signal: AbortSignal): Promise<void> {
  const { to, record } = eventPosting(topics, event);
  const { end: from } = await topics.log.bounds({ topic: "decisions", partition: to.partition });
  await topics.log.append(to, [record]);
  const id = formatEventId(event.metadata.id);
  for await (const { committed } of readDecisions(topics, to.partition, { from, signal })) {
    if (committed.some(({ decision: { cause } }) => cause && formatEventId(cause) === id)) return;
  }
  throw signal.reason;
}

/** Null if the log no longer keeps it. */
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
