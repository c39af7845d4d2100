/** Lenient readers for what Claude Code writes. A schema library would take longer to load than the hook takes to run. */
import { isRecord, parseOrNothing } from "@headgate/common/json";

export type Fields = Readonly<Record<string, unknown>>;

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Null if the text is not a JSON object. */
export function parseFields(json: string): Fields | null {
  const value = parseOrNothing(json);
  return isRecord(value) ? value : null;
}
