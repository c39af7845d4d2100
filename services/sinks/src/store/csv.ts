import type { AuditEvent } from "@headgate/audit";
import { stringify } from "csv-stringify/sync";
import { visible } from "../delivery/formats/text.ts";

const COLUMNS = [
  "at",
  "sequence",
  "kind",
  "action",
  "severity",
  "refused",
  "degraded",
  "agent",
  "session_id",
  "user",
  "tool",
  "route",
  "rules",
  "message",
  "guardrail",
  "apps",
  "exposure",
  "sources",
  "tags",
  "request_id",
  "actor",
  "target",
  "tool_call_id",
  "path",
  "key_id",
  "policy_version",
  "traceparent",
  "tenant_id",
  "id",
  "decision_hash",
  "supersedes",
] as const satisfies (keyof AuditEvent)[];

/**
 * Where a spreadsheet may see a formula begin. One that splits at semicolons ignores our quotes, so a cell can start
 * after any semicolon, and some trim spaces and quotes first. The library's own guard sees only a first character.
 */
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

/** Line breaks and tabs, which could also start a cell, are written as codes. */
function asText(text: string): string {
  return visible(text).replace(FORMULA, "$1'");
}

function cellOf(event: AuditEvent, column: (typeof COLUMNS)[number]): string | number | null {
  if (column === "at") return new Date(Math.round(event.at * 1000)).toISOString();
  const value = column === "sources" ? event.sources.map(({ tool }) => tool) : event[column];
  if (value === null || typeof value === "number") return value;
  return asText(typeof value === "object" ? value.join(", ") : String(value));
}

/** Excel needs the byte order mark to read UTF-8. */
export function csvOf(events: readonly AuditEvent[], isFirstPage: boolean): string {
  const rows = events.map((event) => COLUMNS.map((column) => cellOf(event, column)));
  const options = { bom: isFirstPage, record_delimiter: "windows", quoted_match: ";" };
  return stringify(isFirstPage ? [COLUMNS, ...rows] : rows, options);
}
