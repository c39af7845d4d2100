import type { Topic } from "@headgate/schemas";
import type { Database, Statement } from "better-sqlite3";
import { recordBytes } from "../checks.ts";
import type { Batch, Bounds, NewRecord, StoredRecord } from "../port.ts";

const BATCH_BYTES_MAX = 1024 * 1024;
const BATCH_RECORDS_MAX = 4096;

type Row = [offset: number, atMs: number, bytes: number, key: string, headers: string | null, value: Buffer | null];

export function tableName(topic: Topic): string {
  return `"records:${topic}"`;
}

/** One topic's records. Its bounds are kept apart from them, so they hold when every record has been deleted. */
export class Table {
  readonly #bounds: Statement<[], Bounds>;
  readonly #advance: Statement<[count: number, nowMs: number], { end: number; atMs: number }>;
  readonly #insert: Statement<Row>;
  readonly #select: Statement<[from: number, until: number], Row>;
  readonly #topic: Topic;

  constructor(database: Database, topic: Topic) {
    const table = tableName(topic);
    // The value comes last, so that the other columns can be read without walking its overflow pages.
    database.exec(`
      CREATE TABLE IF NOT EXISTS ${table} (
        offset INTEGER PRIMARY KEY,
        appended_at_ms INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        key TEXT NOT NULL,
        headers TEXT,
        value BLOB
      ) STRICT;
      INSERT OR IGNORE INTO topics (name) VALUES ('${topic}');
    `);
    this.#topic = topic;
    this.#bounds = database.prepare(
      `SELECT start_offset AS start, end_offset AS "end" FROM topics WHERE name = '${topic}'`,
    );
    this.#advance = database.prepare(`
      UPDATE topics SET end_offset = end_offset + ?, last_appended_at_ms = max(last_appended_at_ms, ?)
      WHERE name = '${topic}' RETURNING end_offset AS "end", last_appended_at_ms AS atMs
    `);
    this.#insert = database.prepare(`INSERT INTO ${table} VALUES (?, ?, ?, ?, ?, ?)`);
    this.#select = database
      .prepare<[number, number], Row>(`SELECT * FROM ${table} WHERE offset >= ? AND offset < ? ORDER BY offset`)
      .raw();
  }

  bounds(): Bounds {
    return this.#found(this.#bounds.get());
  }

  /** Gives the first record's offset. Call it inside a transaction. */
  insert(records: readonly NewRecord[], nowMs: number): number {
    const { end, atMs } = this.#found(this.#advance.get(records.length, nowMs));
    const first = end - records.length;
    records.forEach((record, index) => {
      const headers = record.headers === undefined ? null : JSON.stringify(record.headers);
      this.#insert.run(first + index, atMs, recordBytes(record), record.key, headers, record.value);
    });
    return first;
  }

  select(from: number, until: number): Batch {
    const records: StoredRecord[] = [];
    let batchBytes = 0;
    for (const [offset, appendedAtMs, bytes, key, headers, value] of this.#select.iterate(from, until)) {
      records.push({ offset, appendedAtMs, key, value, headers: headers === null ? {} : JSON.parse(headers) });
      batchBytes += bytes;
      if (batchBytes >= BATCH_BYTES_MAX || records.length >= BATCH_RECORDS_MAX) {
        return { records, nextOffset: offset + 1 };
      }
    }
    return { records, nextOffset: until };
  }

  #found<T>(row: T | undefined): T {
    if (row === undefined) throw new Error(`the log has no row for the topic ${this.#topic}`);
    return row;
  }
}
