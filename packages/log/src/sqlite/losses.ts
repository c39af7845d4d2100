/**
 * The ranges of offsets whose records were lost to damage, and whose loss an operator has accepted with `headgate
 * repair`.
 */

import type { Topic } from "@headgate/schemas";
import type { Database } from "better-sqlite3";

export const LOSSES_SCHEMA = `
  CREATE TABLE losses (topic TEXT NOT NULL, from_offset INTEGER NOT NULL, until_offset INTEGER NOT NULL) STRICT;
`;

/** The offsets from `from` up to, but not including, `until`. */
export type OffsetRange = { readonly from: number; readonly until: number };

export function acceptedLosses(database: Database, topic: Topic): OffsetRange[] {
  return database
    .prepare<[string], OffsetRange>(`SELECT from_offset AS "from", until_offset AS until FROM losses WHERE topic = ?`)
    .all(topic);
}

/** The parts of a range that none of the other ranges covers. */
export function uncovered(range: OffsetRange, others: readonly OffsetRange[]): OffsetRange[] {
  const parts: OffsetRange[] = [];
  let { from } = range;
  for (const other of others.toSorted((a, b) => a.from - b.from)) {
    if (other.from >= range.until) break;
    if (other.from > from) parts.push({ from, until: other.from });
    from = Math.max(from, other.until);
  }
  return from < range.until ? [...parts, { from, until: range.until }] : parts;
}

export function describeRange({ from, until }: OffsetRange): string {
  return until - from === 1 ? `offset ${from}` : `offsets ${from} to ${until - 1}`;
}
