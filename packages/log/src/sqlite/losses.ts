import type { Topic } from "@headgate/schemas";
import type { Database } from "better-sqlite3";

/** Runs of offsets whose records were lost to damage, and whose loss an operator has accepted. */
export const LOSSES_SCHEMA = `
  CREATE TABLE losses (topic TEXT NOT NULL, from_offset INTEGER NOT NULL, until_offset INTEGER NOT NULL) STRICT;
`;

export type Span = { readonly from: number; readonly until: number };

export function acceptedLosses(database: Database, topic: Topic): Span[] {
  return database
    .prepare<[string], Span>(`SELECT from_offset AS "from", until_offset AS until FROM losses WHERE topic = ?`)
    .all(topic);
}

/** The parts of a span that none of the others covers. */
export function uncovered(span: Span, others: readonly Span[]): Span[] {
  const parts: Span[] = [];
  let { from } = span;
  for (const other of others.toSorted((a, b) => a.from - b.from)) {
    if (other.from >= span.until) break;
    if (other.from > from) parts.push({ from, until: other.from });
    from = Math.max(from, other.until);
  }
  return from < span.until ? [...parts, { from, until: span.until }] : parts;
}

export function describeSpan({ from, until }: Span): string {
  return until - from === 1 ? `offset ${from}` : `offsets ${from} to ${until - 1}`;
}
