/**
 * A compact form of a session's events. Similar events share one pattern object, and each keeps only its id, sequence
 * and time. The full event is fetched when it is opened.
 */
import type { ResponseBody } from "../api/client.ts";
import type { AuditEvent, Source } from "../decisions/audit-reader.ts";

export type SessionRecord = ResponseBody<"/v1/tenant/me/flow-control/sessions/{session_id}">["records"][number];

export type Read = Omit<Source, "sequence">;

/** The fields that similar events have in common. */
export type EventPattern = Pick<
  AuditEvent,
  "kind" | "action" | "severity" | "refused" | "agent" | "user" | "tool" | "exposure" | "guardrail" | "rules" | "tags"
> & {
  readonly key: string;
  /** Consecutive events with the same key are grouped in the timeline, whatever reads were behind them. */
  readonly groupKey: string;
  readonly reads: readonly Read[];
  readonly isApproved: boolean;
  /** This is empty for a call. */
  readonly message: string;
};

export type Entry = Pick<AuditEvent, "id" | "sequence" | "at"> & { readonly pattern: EventPattern };

/** Converts an event. It reuses the event's pattern from `known`, or adds it there. */
export function toEntry(event: AuditEvent, known: Map<string, EventPattern>): Entry {
  const { kind, action, severity, refused, agent, user, tool, exposure, guardrail, rules, tags } = event;
  const isCall = kind === "call";
  const isApproved = isCall && action === "allow" && event.request_id !== null;
  const message = isCall ? "" : event.message;
  const shown = { kind, action, severity, refused, tool, exposure, guardrail, rules, tags, isApproved, message };
  const reads = isCall ? event.sources.map(({ sequence: _, ...read }) => read) : [];
  const groupKey = JSON.stringify(Object.values(shown));
  const key = groupKey + JSON.stringify([agent, user, reads.map((read) => Object.values(read))]);
  const pattern = known.get(key) ?? { ...shown, agent, user, reads, key, groupKey };
  known.set(pattern.key, pattern);
  return { id: event.id, sequence: event.sequence, at: event.at, pattern };
}
