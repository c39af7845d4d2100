/** The table in which the SQLite log stores one topic: inserts, and reads that verify checksums. */

import { type Topic, topics } from "@headgate/schemas";
import type { Database, Statement } from "better-sqlite3";
import { recordBytes } from "../checks.ts";
import type { Batch, Bounds, NewRecord, PackedBatch, RecordFilter, StoredRecord } from "../port.ts";
import { addChecksum, recordChecksum, TOPIC_CHECKSUM, valueChecksum } from "./checksums.ts";
import { FileDamaged, isCorruption } from "./errors.ts";
import { acceptedLosses, describeRange, type OffsetRange, uncovered } from "./losses.ts";

const BATCH_BYTES_MAX = 1024 * 1024;
const BATCH_RECORDS_MAX = 1024;

export const RECORD_COLUMNS = "offset, appended_at_ms AS atMs, bytes, key, headers, value";

type Row = [
  offset: number,
  atMs: number,
  bytes: number,
  key: string,
  headers: string | null,
  valueChecksum: number,
  checksum: number,
  value: Buffer | null,
];

type RowWithoutValue = [
  offset: number,
  atMs: number,
  bytes: number,
  key: string,
  headers: StoredRecord["headers"],
  length: number | null,
  checksum: number,
];

/** The result of the query for a packed batch. The first three fields are JSON arrays. */
type Packed = { offsets: string; lengths: string; checksums: string; bytes: Buffer<ArrayBuffer> | null };

/** One append, as it was stored. */
export type InsertedBatch = {
  readonly offset: number;
  readonly records: readonly StoredRecord[];
  readonly bytes: number;
};

export function tableName(topic: Topic): string {
  return `"records:${topic}"`;
}

export function isCompacted(topic: Topic): boolean {
  return topics[topic].kept === "compacted";
}

/** Creates a topic's table if it is missing, and keeps the checksums in its row of `topics` up to date. */
export function createTable(database: Database, topic: Topic): void {
  const table = tableName(topic);
  // The value comes last, so that the other columns can be read without walking its overflow pages. The triggers are
  // temporary, so a change made by any other connection leaves the checksums wrong, and is detected.
  database.exec(`
    CREATE TABLE IF NOT EXISTS ${table} (
      offset INTEGER PRIMARY KEY,
      appended_at_ms INTEGER NOT NULL,
      bytes INTEGER NOT NULL,
      key TEXT NOT NULL,
      headers TEXT,
      value_checksum INTEGER,
      checksum INTEGER,
      value BLOB
    ) STRICT;
    INSERT OR IGNORE INTO topics (name) VALUES ('${topic}');
    CREATE TEMP TRIGGER IF NOT EXISTS topic_changed
    AFTER UPDATE OF start_offset, end_offset, compacted_until, last_appended_at_ms, records_checksum ON topics BEGIN
      UPDATE topics SET checksum = ${TOPIC_CHECKSUM} WHERE name = new.name;
    END;
  `);
  if (!isCompacted(topic)) return;
  database.exec(`
    CREATE TEMP TRIGGER IF NOT EXISTS "removed:${topic}" AFTER DELETE ON ${table} BEGIN
      UPDATE topics SET records_checksum = (records_checksum - old.checksum) & 0xffffffff WHERE name = '${topic}';
    END;
  `);
}

export function insertStatement(database: Database, topic: Topic): Statement<Row> {
  return database.prepare(`
    INSERT INTO ${tableName(topic)} (offset, appended_at_ms, bytes, key, headers, value_checksum, checksum, value)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)
  `);
}

/**
 * One topic's records. Its bounds are stored separately, so they survive when every record has been deleted. A read
 * throws `FileDamaged` rather than return a record that has changed, or skip one that is missing.
 */
export class Table {
  readonly #bounds: Statement<[], Bounds>;
  readonly #advance: Statement<[end: number, atMs: number, checksums: number]>;
  readonly #insert: Statement<Row>;
  readonly #rows: Statement<[from: number, until: number], string | null>;
  readonly #values: Statement<[from: number, until: number], Buffer | null>;
  readonly #size: Statement<[from: number, until: number], number>;
  readonly #packed: Statement<[from: number, until: number, key: string, isFenced: number], Packed>;
  readonly #topic: Topic;
  readonly #file: string;
  readonly #losses: readonly OffsetRange[];

  constructor(database: Database, topic: Topic) {
    const table = tableName(topic);
    createTable(database, topic);
    this.#file = database.name;
    this.#losses = acceptedLosses(database, topic);
    this.#topic = topic;
    this.#bounds = database.prepare(
      `SELECT start_offset AS start, end_offset AS "end" FROM topics WHERE name = '${topic}'`,
    );
    this.#advance = database.prepare(`
      UPDATE topics SET end_offset = ?, last_appended_at_ms = ?, records_checksum = (records_checksum + ?) & 0xffffffff
      WHERE name = '${topic}'
    `);
    this.#insert = insertStatement(database, topic);
    // A batch is read as one text and one buffer: a row at a time, with a buffer for each, takes over twice as long.
    const between = `FROM ${table} WHERE offset >= ? AND offset < ? ORDER BY offset`;
    const outline = `concat_ws(',', offset, appended_at_ms, bytes, json_quote(key), ifnull(headers, '{}'), ifnull(length(value), 'null'), checksum)`;
    this.#rows = database
      .prepare<[number, number], string | null>(
        `SELECT '[[' || group_concat(outline, '],[') || ']]' FROM (SELECT ${outline} AS outline ${between} LIMIT ${BATCH_RECORDS_MAX})`,
      )
      .pluck();
    this.#values = database
      .prepare<[number, number], Buffer | null>(
        `SELECT CAST(group_concat(value, '') AS BLOB) FROM (SELECT value ${between})`,
      )
      .pluck();
    this.#size = database.prepare<[number, number], number>(`SELECT total(bytes) ${between}`).pluck();
    // The last line is `landedInPlace` in SQL. It first compares the usual headers as text, which saves parsing them.
    // There is no ORDER BY: rows come in the order of the table's only key, and a sorted subquery would copy each value
    // once more.
    this.#packed = database.prepare(`
      SELECT json_group_array(offset) AS offsets, json_group_array(ifnull(length(value), 0)) AS lengths,
        json_group_array(value_checksum) AS checksums, CAST(group_concat(value, '') AS BLOB) AS bytes
      FROM ${table} WHERE offset >= ? AND offset < ? AND key = ?
        AND (NOT ? OR headers = concat('{"offset":"', offset, '"}') OR headers ->> 'offset' = CAST(offset AS TEXT))
    `);
  }

  bounds(): Bounds {
    return this.#found(this.#bounds.get());
  }

  /** Inserts records at the end of the table. Call it inside a transaction. */
  insert(records: readonly NewRecord[], atMs: number): InsertedBatch {
    const first = this.bounds().end;
    let [total, sum] = [0, 0];
    const stored = records.map((record, index): StoredRecord => {
      const [offset, bytes, { value }] = [first + index, recordBytes(record), record];
      // Half a surrogate pair has no form in UTF-8, so it would not read back as the checksum saw it.
      const key = record.key.toWellFormed();
      const headers = record.headers === undefined ? null : JSON.stringify(record.headers);
      const ofValue = valueChecksum(offset, value);
      const checksum = recordChecksum(this.#topic, { offset, atMs, bytes, key, headers }, ofValue);
      this.#insert.run(offset, atMs, bytes, key, headers, ofValue, checksum, value);
      total += bytes;
      sum = addChecksum(sum, checksum);
      return { offset, appendedAtMs: atMs, key, value, headers: record.headers ?? {} };
    });
    this.#advance.run(first + records.length, atMs, isCompacted(this.#topic) ? sum : 0);
    return { offset: first, records: stored, bytes: total };
  }

  select(from: number, until: number): Batch {
    return this.#withDamageErrors(from, () => this.#select(from, until));
  }

  selectPacked(from: number, until: number, filter: RecordFilter): PackedBatch {
    return this.#withDamageErrors(from, () => this.#selectPacked(from, until, filter));
  }

  #select(from: number, until: number): Batch {
    const rows: RowWithoutValue[] = JSON.parse(this.#rows.get(from, until) ?? "[]");
    let batchBytes = 0;
    const last = rows.find((outline, index) => {
      batchBytes += outline[2];
      return batchBytes >= BATCH_BYTES_MAX || index + 1 === BATCH_RECORDS_MAX;
    });
    const nextOffset = last ? last[0] + 1 : until;
    const values = this.#values.get(from, nextOffset) ?? Buffer.alloc(0);
    const records: StoredRecord[] = [];
    let [start, expected] = [0, from];
    for (const [offset, atMs, bytes, key, headers, length, checksum] of rows) {
      if (offset >= nextOffset) break;
      const value = length === null ? null : values.subarray(start, start + length);
      const columns = { offset, atMs, bytes, key, headers: JSON.stringify(headers) };
      if (recordChecksum(this.#topic, columns, valueChecksum(offset, value)) !== checksum) throw this.#changed(offset);
      if (offset > expected) this.#checkGap({ from: expected, until: offset });
      records.push({ offset, appendedAtMs: atMs, key, value, headers });
      start += length ?? 0;
      expected = offset + 1;
    }
    if (nextOffset > expected) this.#checkGap({ from: expected, until: nextOffset });
    return { records, nextOffset };
  }

  /**
   * Reads a packed batch, and checks only its values. A lost record still shows, because the callers follow one
   * tenant's sequence numbers.
   */
  #selectPacked(from: number, until: number, { key, isFenced }: RecordFilter): PackedBatch {
    let count = Math.min(until - from, BATCH_RECORDS_MAX);
    while (count > 1 && this.#found(this.#size.get(from, from + count)) > BATCH_BYTES_MAX) count >>= 1;
    const packed = this.#found(this.#packed.get(from, from + count, key, Number(isFenced)));
    const offsets = new Float64Array(JSON.parse(packed.offsets));
    const lengths: number[] = JSON.parse(packed.lengths);
    const checksums: number[] = JSON.parse(packed.checksums);
    const bytes = packed.bytes ?? new Uint8Array();
    const ends = new Uint32Array(offsets.length);
    let end = 0;
    offsets.forEach((offset, index) => {
      const length = lengths[index] ?? 0;
      const value = new Uint8Array(bytes.buffer, bytes.byteOffset + end, length);
      const isTombstone = length === 0 && checksums[index] === valueChecksum(offset, null);
      if (!isTombstone && valueChecksum(offset, value) !== checksums[index]) throw this.#changed(offset);
      end += length;
      ends[index] = end;
    });
    return { offsets, ends, bytes, nextOffset: from + count };
  }

  #checkGap(gap: OffsetRange): void {
    const [range] = isCompacted(this.#topic) ? [] : uncovered(gap, this.#losses);
    if (range) throw new FileDamaged(this.#file, [`${this.#topic} at ${describeRange(range)}: missing`]);
  }

  #changed(offset: number): FileDamaged {
    return new FileDamaged(this.#file, [`${this.#topic} at offset ${offset}: changed`]);
  }

  #withDamageErrors<T>(from: number, read: () => T): T {
    try {
      return read();
    } catch (cause) {
      if (!(isCorruption(cause) || cause instanceof SyntaxError)) throw cause;
      throw new FileDamaged(this.#file, [`${this.#topic} at or after offset ${from}: unreadable`], { cause });
    }
  }

  #found<T>(row: T | undefined): T {
    if (row === undefined) throw new Error(`the log has no row for the topic ${this.#topic}`);
    return row;
  }
}
