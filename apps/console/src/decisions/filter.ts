/** The decision feed's filter: how it is read from the URL, and turned into an audit query. */
import { isAction } from "../ui/badge.tsx";
import type { AuditQuery } from "./audit.ts";
import { isKind, type Kind } from "./event-text.ts";

const KEYS = [
  "kind",
  "action",
  "agent",
  "tool",
  "rule_id",
  "session_id",
  "request_id",
  "trace_id",
  "severity",
  "last",
  "since",
  "until",
] as const;

const SEVERITIES = ["informational", "low", "medium", "high"] as const;

export type Filter = Partial<Record<(typeof KEYS)[number], string>>;

/** The time spans that the `last` parameter can name. */
export const SPANS = new Map([
  ["15m", { label: "Last 15 min", seconds: 900 }],
  ["1h", { label: "Last hour", seconds: 3600 }],
  ["24h", { label: "Last 24 hours", seconds: 86_400 }],
  ["7d", { label: "Last 7 days", seconds: 7 * 86_400 }],
]);

export function parseFilter(params: URLSearchParams): Filter {
  return Object.fromEntries(KEYS.map((key) => [key, params.get(key)]).filter(([, value]) => value));
}

/** The kind of event to show. The default is calls, unless the rest of the filter asks for something else. */
export function kindOf({ kind, action, request_id }: Filter): Kind | "all" {
  if (kind !== undefined) return isKind(kind) ? kind : "all";
  return request_id !== undefined || (action !== undefined && !isAction(action)) ? "all" : "call";
}

export function toAuditQuery(filter: Filter): AuditQuery {
  const { last = "", ...rest } = filter;
  const [kind, span] = [kindOf(filter), SPANS.get(last)];
  const since = filter.since ?? (span && Math.floor(Date.now() / 1000) - span.seconds);
  const severity = SEVERITIES.find((each) => each === filter.severity);
  return { ...rest, kind: kind === "all" ? undefined : kind, severity, since };
}

/** Parses seconds since 1970 or an ISO 8601 time into seconds. Returns NaN for anything else. */
export function parseSeconds(time: string): number {
  return /^\d+(\.\d+)?$/.test(time) ? Number(time) : Date.parse(time) / 1000;
}
