import { type Topic, type TopicSpec, topics } from "@headgate/schemas";
import type { Database } from "better-sqlite3";
import { TOMBSTONE_KEPT_MS } from "../retention.ts";
import { tableName } from "./table.ts";

const STEP_RECORDS_MAX = 500;
const STEP_BYTES_MAX = 4 * 1024 * 1024;

/** A record displaces others only at this age, so what `bounds` covered is still there when its reader starts. */
const COMPACTION_LAG_MS = 60_000;

/**
 * Does a small part of a topic's cleaning in one transaction, and says whether there was any to do. `readUntil` is the
 * offset that the topic's slowest open reader has reached.
 */
export type CleaningStep = (nowMs: number, readUntil: number) => boolean;

type Candidate = { offset: number; atMs: number; bytes: number };

export function cleaningStep(database: Database, topic: Topic): CleaningStep {
  const { kept }: TopicSpec = topics[topic];
  return database.transaction(kept === "compacted" ? compaction(database, topic) : expiry(database, topic, kept.forMs));
}

function expiry(database: Database, topic: Topic, keptMs: number): CleaningStep {
  const table = tableName(topic);
  const oldest = database.prepare<[], Candidate>(
    `SELECT offset, appended_at_ms AS atMs, bytes FROM ${table} ORDER BY offset`,
  );
  const remove = database.prepare<[number]>(`DELETE FROM ${table} WHERE offset < ?`);
  const setStart = database.prepare<[number]>(`UPDATE topics SET start_offset = ? WHERE name = '${topic}'`);

  const redated = redating(database, topic);

  return (nowMs) => {
    const last = oneStep(redated(oldest.iterate(), nowMs), nowMs - keptMs).at(-1);
    if (last === undefined) return false;
    remove.run(last.offset + 1);
    setStart.run(last.offset + 1);
    return true;
  };
}

/**
 * Walks the records once, in order, each removing the one before it with its key. It stays behind every open reader,
 * so none misses a record that it needs, or the tombstone of one that it has seen.
 */
function compaction(database: Database, topic: Topic): CleaningStep {
  const table = tableName(topic);
  database.exec(`
    CREATE INDEX IF NOT EXISTS "keys:${topic}" ON ${table} (key);
    CREATE INDEX IF NOT EXISTS "tombstones:${topic}" ON ${table} (offset) WHERE value IS NULL;
  `);
  const walked = `(SELECT compacted_until FROM topics WHERE name = '${topic}')`;
  const unwalked = database.prepare<[number], Candidate & { key: string }>(`
    SELECT offset, appended_at_ms AS atMs, key,
      (SELECT total(bytes) FROM ${table} WHERE key = later.key AND offset < min(later.offset, ${walked})) + bytes AS bytes
    FROM ${table} AS later WHERE offset >= ${walked} AND offset < ? ORDER BY offset
  `);
  const tombstones = database.prepare<[number], Candidate>(`
    SELECT offset, appended_at_ms AS atMs, bytes FROM ${table} INDEXED BY "tombstones:${topic}"
    WHERE value IS NULL AND offset < min(?, ${walked}) ORDER BY offset
  `);
  const removeEarlier = database.prepare<[string, number]>(`DELETE FROM ${table} WHERE key = ? AND offset < ?`);
  const remove = database.prepare<[number]>(`DELETE FROM ${table} WHERE offset = ?`);
  const setWalked = database.prepare<[number]>(`UPDATE topics SET compacted_until = ? WHERE name = '${topic}'`);

  const [redatedRecords, redatedTombstones] = [redating(database, topic), redating(database, topic)];

  return (nowMs, readUntil) => {
    const records = oneStep(redatedRecords(unwalked.iterate(readUntil), nowMs), nowMs - COMPACTION_LAG_MS);
    for (const { key, offset } of records) removeEarlier.run(key, offset);
    const last = records.at(-1);
    if (last !== undefined) setWalked.run(last.offset + 1);

    const spent = oneStep(redatedTombstones(tombstones.iterate(readUntil), nowMs), nowMs - TOMBSTONE_KEPT_MS);
    for (const { offset } of spent) remove.run(offset);
    return records.length + spent.length > 0;
  };
}

/**
 * A record that is dated in the future would hold up the cleaning of all that follows it. It is at least as old as any
 * record after it, so it takes the time of the next one whose date is in the past.
 */
function redating(database: Database, topic: Topic) {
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

/** The leading candidates that are old enough, as many as one step may handle. */
function oneStep<T extends Candidate>(candidates: Iterable<T>, beforeMs: number): T[] {
  const taken: T[] = [];
  let bytes = 0;
  for (const candidate of candidates) {
    if (candidate.atMs >= beforeMs || taken.length >= STEP_RECORDS_MAX || bytes >= STEP_BYTES_MAX) break;
    taken.push(candidate);
    bytes += candidate.bytes;
  }
  return taken;
}
