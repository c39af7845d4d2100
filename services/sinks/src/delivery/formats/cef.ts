/** Formats events in ArcSight's Common Event Format (CEF), for syslog. */

import { type AuditEvent, type Severity, timeMsOf } from "@headgate/audit";
import { describeSource, hasFailed, operationOf, PRODUCT, traceIdOf } from "./event-fields.ts";
import { escapeInvisible, truncate } from "./text.ts";

const SEVERITIES: Readonly<Record<Severity, number>> = { informational: 1, low: 3, medium: 6, high: 8 };
const VERSION_BYTES_MAX = 31;
const OPERATION_BYTES_MAX = 128;
const SHORTENED_KEY = "HeadgateShortened";

type Field = {
  readonly key: string;
  readonly label?: string;
  /** The length that the CEF dictionary allows. The default is 1,023. */
  readonly bytesMax?: number;
  readonly of: (event: AuditEvent) => string | number | null | undefined;
};

const FIELDS: readonly Field[] = [
  { key: "rt", of: timeMsOf },
  { key: "externalId", bytesMax: 40, of: (event) => event.id },
  { key: "cat", of: (event) => event.kind },
  { key: "act", bytesMax: 63, of: (event) => event.action },
  { key: "outcome", bytesMax: 63, of: (event) => (hasFailed(event) ? "failure" : "success") },
  { key: "reason", of: (event) => event.guardrail },
  { key: "msg", of: (event) => event.message },
  { key: "sproc", of: (event) => event.agent },
  { key: "suser", of: (event) => event.actor ?? event.user },
  { key: "suid", of: (event) => event.key_id },
  { key: "duser", of: (event) => (event.actor === null ? null : event.user) },
  { key: "dproc", of: (event) => event.tool },
  { key: "destinationServiceName", of: (event) => event.apps.join(",") },
  { key: "cs1", label: "tenant", bytesMax: 4000, of: (event) => event.tenant_id },
  { key: "cs2", label: "session", bytesMax: 4000, of: (event) => event.session_id },
  { key: "cs3", label: "rules", bytesMax: 4000, of: (event) => event.rules.join(",") },
  { key: "cs4", label: "request", bytesMax: 4000, of: (event) => event.request_id },
  { key: "cs5", label: "traceparent", bytesMax: 4000, of: (event) => event.traceparent },
  { key: "cs6", label: "decisionHash", bytesMax: 4000, of: (event) => event.decision_hash },
  { key: "HeadgateReads", of: (event) => event.sources.map(describeSource).join("; ") },
  { key: "HeadgateTags", of: (event) => event.tags.join(",") },
  { key: "HeadgateTraceId", of: traceIdOf },
  { key: "HeadgateRoute", of: (event) => event.route },
  { key: "HeadgateToolCallId", of: (event) => event.tool_call_id },
  { key: "HeadgatePath", of: (event) => event.path },
  { key: "HeadgateExposure", of: (event) => event.exposure },
  { key: "HeadgateTarget", of: (event) => event.target },
  { key: "HeadgateDegraded", of: (event) => (event.degraded ? "true" : null) },
  { key: "HeadgateSupersedes", of: (event) => event.supersedes },
  // The numbers come last, because a parser drops the spaces at the end of the last value.
  { key: "cn1", label: "sequence", of: (event) => event.sequence },
  { key: "cn2", label: "policyVersion", of: (event) => event.policy_version },
];

const SHORTENED_BYTES_MAX = ` ${SHORTENED_KEY}=${FIELDS.map(({ key }) => key).join(",")}`.length;

type Pair = {
  readonly key: string;
  readonly start: string;
  readonly text: string;
  readonly value: string;
  readonly bytes: number;
  readonly bytesMax: number;
};

/** Returns an event as one CEF line of at most `bytesMax` bytes. The line lists any values that were truncated. */
export function cefOf(event: AuditEvent, version: string, bytesMax: number): string {
  const operation = truncate(operationOf(event), OPERATION_BYTES_MAX, headerText);
  const product = `${PRODUCT}|${PRODUCT}|${truncate(version, VERSION_BYTES_MAX, headerText)}`;
  const header = `CEF:0|${product}|${operation}|${operation}|${SEVERITIES[event.severity]}|`;

  const pairs = pairsOf(event);
  const taken = pairs.reduce((bytes, { start }) => bytes + start.length + 1, Buffer.byteLength(header));
  const share = shareOf(pairs, bytesMax - taken - SHORTENED_BYTES_MAX);
  const shortened: string[] = [];
  const written = pairs.map((pair) => {
    const room = Math.min(pair.bytesMax, share);
    if (pair.bytes <= room) return pair.start + pair.value;
    shortened.push(pair.key);
    return pair.start + truncate(pair.text, room, valueText);
  });
  if (shortened.length > 0) written.push(`${SHORTENED_KEY}=${shortened.join(",")}`);
  return header + written.join(" ");
}

function pairsOf(event: AuditEvent): Pair[] {
  const pairs: Pair[] = [];
  for (const { key, label, bytesMax = 1023, of } of FIELDS) {
    const text = String(of(event) ?? "");
    if (text === "") continue;
    const start = label === undefined ? `${key}=` : `${key}Label=${label} ${key}=`;
    // One character past the limit is enough to know that it must be cut.
    const value = valueText(text.slice(0, bytesMax + 1));
    pairs.push({ key, start, text, value, bytes: Buffer.byteLength(value), bytesMax });
  }
  return pairs;
}

/**
 * Returns the most bytes that any one value may take. The longest are truncated first, so no text can crowd out an id
 * or a hash.
 */
function shareOf(pairs: readonly Pair[], room: number): number {
  const wants = pairs.map(({ bytes, bytesMax }) => Math.min(bytes, bytesMax));
  if (wants.reduce((sum, bytes) => sum + bytes, 0) <= room) return room;
  let left = room;
  for (const [index, bytes] of wants.sort((a, b) => a - b).entries()) {
    const share = Math.floor(left / (wants.length - index));
    if (bytes > share) return share;
    left -= bytes;
  }
  return room;
}

function headerText(text: string): string {
  return escapeInvisible(text).replace(/[\\|]/g, "\\$&");
}

const NEEDS_NO_ESCAPE = /^[ -<>-[\]-~]*$/;

function valueText(text: string): string {
  if (NEEDS_NO_ESCAPE.test(text)) return text;
  return text.replace(/[^\n\r]+|./gs, (part) => {
    if (part === "\n") return "\\n";
    return part === "\r" ? "\\r" : escapeInvisible(part).replace(/[\\=]/g, "\\$&");
  });
}
