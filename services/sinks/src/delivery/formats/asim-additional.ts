/** Sentinel cuts a column at 64 KB, and JSON that is cut cannot be read, so this one is shortened beforehand. */
import type { AuditEvent } from "@headgate/audit";
import { traceIdOf } from "./meaning.ts";

export const TEXT_BYTES_MAX = 4000;

const COLUMN_BYTES_MAX = 64_000;
const LIST_LENGTHS = [200, 50, 10, 1];
/** At 6 bytes each, room for a key, its punctuation and a number. */
const ENTRY_CHARS = 8;

/** The whole event, so that one query serves all three tables. */
export function additionalFieldsOf(event: AuditEvent, message: string): object {
  let fields = { trace_id: traceIdOf(event) ?? null, shortened: message !== event.message, ...event, message };
  if (isSurelySmall(fields)) return fields;
  for (const length of LIST_LENGTHS) {
    if (Buffer.byteLength(JSON.stringify(fields)) <= COLUMN_BYTES_MAX) break;
    const first = (names: readonly string[]) => names.slice(0, length);
    fields = {
      ...fields,
      rules: first(event.rules),
      apps: first(event.apps),
      tags: first(event.tags),
      sources: event.sources.map((source) => ({ ...source, apps: first(source.apps), tags: first(source.tags) })),
      shortened: true,
    };
  }
  return fields;
}

/** Spares nearly every event the cost of being written out twice. JSON takes at most 6 bytes for a character. */
function isSurelySmall(fields: object): boolean {
  return charactersOf(fields) * 6 <= COLUMN_BYTES_MAX;
}

function charactersOf(value: unknown): number {
  if (typeof value === "string") return ENTRY_CHARS + value.length;
  if (typeof value !== "object" || value === null) return ENTRY_CHARS;
  return Object.values(value).reduce((sum: number, item) => sum + charactersOf(item), ENTRY_CHARS);
}
