import type { NewRecord, Partition } from "@headgate/log";
import { type ToolEvent, tenantKey } from "@headgate/schemas";
import { type Topics, tenantPartition } from "./decisions.ts";

/** A record, and where it goes. */
export type Posting = { readonly to: Partition; readonly record: NewRecord };

export function eventPosting(
  { log, codecs }: Topics,
  event: ToolEvent,
  partition = tenantPartition(log, event.origin.tenant),
): Posting {
  const record = { key: tenantKey(event.origin.tenant), value: codecs["tool-events"].encode(event) };
  return { to: { topic: "tool-events", partition }, record };
}
