/** The search terms under which an event is indexed. A change here needs a new `LAYOUT_VERSION`. */

import { hash } from "node:crypto";
import type { AuditEvent } from "@headgate/audit";
import type { AuditFilter } from "@headgate/schemas";

type Field = Exclude<keyof AuditFilter, "sinceMs" | "untilMs">;

const TERM_CHARS = 14;

const FIELDS: readonly (readonly [Field, (event: AuditEvent) => readonly (string | null | undefined)[]])[] = [
  ["session", (event) => [event.session_id]],
  ["agent", (event) => [event.agent]],
  ["tool", (event) => [event.tool]],
  ["rule", (event) => event.rules],
  ["action", (event) => [event.action]],
  ["eventKind", (event) => [event.kind]],
  ["request", (event) => [event.request_id]],
  ["trace", (event) => [event.traceparent?.split("-")[1]]],
  ["severity", (event) => [event.severity]],
];

/**
 * A term is a digest, so it is short and is one plain word whatever an agent chose. Two may collide, so `matches`
 * checks every hit.
 */
function termOf(tenant: string, field = "", value = ""): string {
  return hash("sha256", `${tenant}\0${field}\0${value}`).slice(0, TERM_CHARS);
}

/** Returns an event's terms, separated by spaces. */
export function termsOf(event: AuditEvent): string {
  let terms = termOf(event.tenant_id);
  for (const [field, valuesOf] of FIELDS) {
    for (const value of valuesOf(event)) if (value) terms += ` ${termOf(event.tenant_id, field, value)}`;
  }
  return terms;
}

/** Returns the FTS5 query for a filter. Terms that stand side by side must all be present. */
export function termsQueryOf(tenant: string, filter: AuditFilter): string {
  const terms = FIELDS.flatMap(([field]) => (filter[field] === null ? [] : termOf(tenant, field, filter[field])));
  return terms.join(" ") || termOf(tenant);
}

/** Whether an event belongs to the tenant and matches the filter, apart from its times. */
export function matches(event: AuditEvent, tenant: string, filter: AuditFilter): boolean {
  return (
    event.tenant_id === tenant &&
    FIELDS.every(([field, valuesOf]) => filter[field] === null || valuesOf(event).includes(filter[field]))
  );
}
