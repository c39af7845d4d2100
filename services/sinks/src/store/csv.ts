/** Formats audit events as CSV that is safe to open in a spreadsheet. */

import { type AuditEvent, timeMsOf } from "@headgate/audit";
import { stringify } from "csv-stringify/sync";
import { escapeInvisible } from "../delivery/formats/text.ts";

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
 * Matches wherever a spreadsheet may see a formula begin. One that splits at semicolons ignores our quotes, so a cell
 * can start after any semicolon, and some trim spaces and quotes first. csv-stringify's own protection checks only the
 * first character.
 */
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

/** Escapes formulas. Line breaks and tabs, which could also start a cell, are written as escape codes. */
function asText(text: string): string {
  return escapeInvisible(text).replace(FORMULA, "$1'");
}

function cellOf(event: AuditEvent, column: (typeof COLUMNS)[number]): string | number | null {
  if (column === "at") return new Date(timeMsOf(event)).toISOString();
  const value = column === "sources" ? event.sources.map(({ tool }) => tool) : event[column];
  if (value === null || typeof value === "number") return value;
  return asText(typeof value === "object" ? value.join(", ") : String(value));
}

/**
 * Formats one page of an export. The first page has the header row, and the byte order mark that Excel needs to read
 * UTF-8.
 */
export function csvOf(events: readonly AuditEvent[], isFirstPage: boolean): string {
  const rows = events.map((event) => COLUMNS.map((column) => cellOf(event, column)));
  const options = { bom: isFirstPage, record_delimiter: "windows", quoted_match: ";" };
  return stringify(isFirstPage ? [COLUMNS, ...rows] : rows, options);
}
