/** Sentinel cuts a column at 64 KB, and JSON that is cut cannot be read, so this one is shortened beforehand. */
import type { AuditEvent } from "@headgate/audit";
import { traceIdOf } from "./meaning.ts";

export const TEXT_BYTES_MAX = 4000;

const COLUMN_BYTES_MAX = 64_000;
const LIST_ENTRIES_MAX = 20;

/** The whole event, so that one query serves all three tables. */
export function additionalFieldsOf(event: AuditEvent, message: string): object {
  const whole = { ...event, message, trace_id: traceIdOf(event) ?? null, shortened: message !== event.message };
  const { rules, apps, tags, sources } = event;
  const lists = [rules, apps, tags, ...sources.flatMap((source) => [source.apps, source.tags])];
  if (lists.every(({ length }) => length <= LIST_ENTRIES_MAX)) return whole;
  if (Buffer.byteLength(JSON.stringify(whole)) <= COLUMN_BYTES_MAX) return whole;

  const first = (names: readonly string[]) => names.slice(0, LIST_ENTRIES_MAX);
  return {
    ...whole,
    rules: first(rules),
    apps: first(apps),
    tags: first(tags),
    sources: sources.map((source) => ({ ...source, apps: first(source.apps), tags: first(source.tags) })),
    shortened: true,
  };
}
