/** Retention and compaction for the SQLite log, in steps that are short enough not to delay calls. */

import { type Topic, type TopicSpec, topics } from "@headgate/schemas";
import type { Database } from "better-sqlite3";
import { TOMBSTONE_KEPT_MS } from "../port.ts";
import { tableName } from "./table.ts";

const STEP_RECORDS_MAX = 500;
const STEP_BYTES_MAX = 4 * 1024 * 1024;

/**
 * How old a record must be before it displaces others. The delay ensures that what `bounds` covered is still there when
 * the caller starts to read.
 */
const COMPACTION_LAG_MS = 60_000;

/**
 * Does a small part of a topic's cleaning in one transaction, and says whether there was any to do. `readUntil` is the
 * offset that the topic's slowest open reader has reached.
 */
export type CleaningStep = (nowMs: number, readUntil: number) => boolean;

type Candidate = { offset: number; atMs: number; bytes: number };

/** Prepares the cleaning of one topic: compaction or expiry, as the topic list says. */
export function createCleaningStep(database: Database, topic: Topic): CleaningStep {
  const { kept }: TopicSpec = topics[topic];
  const step =
    kept === "compacted" ? createCompactionStep(database, topic) : createExpiryStep(database, topic, kept.forMs);
  return database.transaction(step);
}

function createExpiryStep(database: Database, topic: Topic, keptMs: number): CleaningStep {
  const table = tableName(topic);
  const oldest = database.prepare<[], Candidate>(
    `SELECT offset, appended_at_ms AS atMs, bytes FROM ${table} ORDER BY offset`,
  );
  const remove = database.prepare<[number]>(`DELETE FROM ${table} WHERE offset < ?`);
  const setStart = database.prepare<[number]>(`UPDATE topics SET start_offset = ? WHERE name = '${topic}'`);

  const correctDates = createDateCorrector(database, topic);

  return (nowMs) => {
    const last = takeStep(correctDates(oldest.iterate(), nowMs), nowMs - keptMs).at(-1);
    if (last === undefined) return false;
    remove.run(last.offset + 1);
    setStart.run(last.offset + 1);
    return true;
  };
}

/**
 * Compaction visits each record once, in order, and removes the earlier records with its key. It stays behind every
 * open reader, so that none misses a record that it needs, or the tombstone of one that it has seen.
 */
function createCompactionStep(database: Database, topic: Topic): CleaningStep {
  const table = tableName(topic);
  database.exec(`
    CREATE INDEX IF NOT EXISTS "keys:${topic}" ON ${table} (key);
    CREATE INDEX IF NOT EXISTS "tombstones:${topic}" ON ${table} (offset) WHERE value IS NULL;
  `);
  const compactedUntil = `(SELECT compacted_until FROM topics WHERE name = '${topic}')`;
  const uncompacted = database.prepare<[number], Candidate & { key: string }>(`
    SELECT offset, appended_at_ms AS atMs, key,
      (SELECT total(bytes) FROM ${table} WHERE key = later.key AND offset < min(later.offset, ${compactedUntil})) + bytes AS bytes
    FROM ${table} AS later WHERE offset >= ${compactedUntil} AND offset < ? ORDER BY offset
  `);
  const tombstones = database.prepare<[number], Candidate>(`
    SELECT offset, appended_at_ms AS atMs, bytes FROM ${table} INDEXED BY "tombstones:${topic}"
    WHERE value IS NULL AND offset < min(?, ${compactedUntil}) ORDER BY offset
  `);
  const removeEarlier = database.prepare<[string, number]>(`DELETE FROM ${table} WHERE key = ? AND offset < ?`);
  const remove = database.prepare<[number]>(`DELETE FROM ${table} WHERE offset = ?`);
  const setCompactedUntil = database.prepare<[number]>(`UPDATE topics SET compacted_until = ? WHERE name = '${topic}'`);

  const correctRecordDates = createDateCorrector(database, topic);
  const correctTombstoneDates = createDateCorrector(database, topic);

  return (nowMs, readUntil) => {
    const records = takeStep(correctRecordDates(uncompacted.iterate(readUntil), nowMs), nowMs - COMPACTION_LAG_MS);
    for (const { key, offset } of records) removeEarlier.run(key, offset);
    const last = records.at(-1);
    if (last !== undefined) setCompactedUntil.run(last.offset + 1);

    const expired = takeStep(correctTombstoneDates(tombstones.iterate(readUntil), nowMs), nowMs - TOMBSTONE_KEPT_MS);
    for (const { offset } of expired) remove.run(offset);
    return records.length + expired.length > 0;
  };
}

/**
 * Makes a function that corrects the times of records that are dated in the future, which would block the cleaning of
 * all later ones. Such a record is at least as old as any record after it, so it takes the time of the next one that is
 * dated in the past.
 */
function createDateCorrector(database: Database, topic: Topic) {
  const nextInPast = database.prepare<[offset: number, nowMs: number], Pick<Candidate, "offset" | "atMs">>(`
    SELECT offset, appended_at_ms AS atMs FROM ${tableName(topic)}
    WHERE offset > ? AND appended_at_ms <= ? ORDER BY offset LIMIT 1
  `);
  const lastOffset = database.prepare<[], number>(`SELECT max(offset) FROM ${tableName(topic)}`).pluck();
  let next: Pick<Candidate, "offset" | "atMs"> | undefined;
  let searchedOffset = 0;
  return function* <T extends Candidate>(candidates: Iterable<T>, nowMs: number): Generator<T> {
    for (const candidate of candidates) {
      const isFuture = candidate.atMs > nowMs;
      if (isFuture && (!next || next.offset < candidate.offset)) {
        next = nextInPast.get(Math.max(candidate.offset, searchedOffset), nowMs);
        searchedOffset = next?.offset ?? lastOffset.get() ?? 0;
      }
      yield isFuture && next ? { ...candidate, atMs: next.atMs } : candidate;
    }
  };
}

/** Takes the leading candidates that are old enough, up to the limits of one step. */
function takeStep<T extends Candidate>(candidates: Iterable<T>, beforeMs: number): T[] {
  const taken: T[] = [];
  let bytes = 0;
  for (const candidate of candidates) {
    if (candidate.atMs >= beforeMs || taken.length >= STEP_RECORDS_MAX || bytes >= STEP_BYTES_MAX) break;
    taken.push(candidate);
    bytes += candidate.bytes;
  }
  return taken;
}
