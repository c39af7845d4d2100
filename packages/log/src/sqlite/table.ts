import type { Topic } from "@headgate/schemas";
import type { Database, Statement } from "better-sqlite3";
import { recordBytes } from "../checks.ts";
import type { Batch, Bounds, NewRecord, PackedBatch, Sieve, StoredRecord } from "../port.ts";

const BATCH_BYTES_MAX = 1024 * 1024;
const BATCH_RECORDS_MAX = 1024;

type Row = [offset: number, atMs: number, bytes: number, key: string, headers: string | null, value: Buffer | null];

/** A row without its value. */
type Outline = [
  offset: number,
  atMs: number,
  bytes: number,
  key: string,
  headers: StoredRecord["headers"],
  length: number | null,
];

/** The first two are JSON arrays. */
type Packed = { offsets: string; lengths: string; bytes: Buffer<ArrayBuffer> | null };

/** One append, as it was stored. */
export type Landed = { readonly offset: number; readonly records: readonly StoredRecord[]; readonly bytes: number };

export function tableName(topic: Topic): string {
  return `"records:${topic}"`;
}

/** One topic's records. Its bounds are kept apart from them, so they hold when every record has been deleted. */
export class Table {
  readonly #bounds: Statement<[], Bounds>;
  readonly #advance: Statement<[count: number, atMs: number], { end: number }>;
  readonly #insert: Statement<Row>;
  readonly #outlines: Statement<[from: number, until: number], string | null>;
  readonly #values: Statement<[from: number, until: number], Buffer | null>;
  readonly #size: Statement<[from: number, until: number], number>;
  readonly #packed: Statement<[from: number, until: number, key: string, isFenced: number], Packed>;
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
      UPDATE topics SET end_offset = end_offset + ?, last_appended_at_ms = ?
      WHERE name = '${topic}' RETURNING end_offset AS "end"
    `);
    this.#insert = database.prepare(`INSERT INTO ${table} VALUES (?, ?, ?, ?, ?, ?)`);
    // A batch is read as one text and one buffer: a row at a time, with a buffer for each, takes over twice as long.
    const between = `FROM ${table} WHERE offset >= ? AND offset < ? ORDER BY offset`;
    const outline = `concat_ws(',', offset, appended_at_ms, bytes, json_quote(key), ifnull(headers, '{}'), ifnull(length(value), 'null'))`;
    this.#outlines = database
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
    // The last line is `landedInPlace`, first for the usual headers, which spares parsing them. Rows come in the order
    // of the table's only key: a subquery that said so would copy each value once more.
    this.#packed = database.prepare(`
      SELECT json_group_array(offset) AS offsets, json_group_array(ifnull(length(value), 0)) AS lengths,
        CAST(group_concat(value, '') AS BLOB) AS bytes
      FROM ${table} WHERE offset >= ? AND offset < ? AND key = ?
        AND (NOT ? OR headers = concat('{"offset":"', offset, '"}') OR headers ->> 'offset' = CAST(offset AS TEXT))
    `);
  }

  bounds(): Bounds {
    return this.#found(this.#bounds.get());
  }

  /** Call it inside a transaction. */
  insert(records: readonly NewRecord[], atMs: number): Landed {
    const { end } = this.#found(this.#advance.get(records.length, atMs));
    const first = end - records.length;
    let total = 0;
    const stored = records.map((record, index): StoredRecord => {
      const { key, value, headers } = record;
      const bytes = recordBytes(record);
      total += bytes;
      this.#insert.run(first + index, atMs, bytes, key, headers === undefined ? null : JSON.stringify(headers), value);
      return { offset: first + index, appendedAtMs: atMs, key, value, headers: headers ?? {} };
    });
    return { offset: first, records: stored, bytes: total };
  }

  select(from: number, until: number): Batch {
    const outlines: Outline[] = JSON.parse(this.#outlines.get(from, until) ?? "[]");
    let batchBytes = 0;
    const last = outlines.find((outline, index) => {
      batchBytes += outline[2];
      return batchBytes >= BATCH_BYTES_MAX || index + 1 === BATCH_RECORDS_MAX;
    });
    const nextOffset = last ? last[0] + 1 : until;
    const values = this.#values.get(from, nextOffset) ?? Buffer.alloc(0);
    const records: StoredRecord[] = [];
    let start = 0;
    for (const [offset, appendedAtMs, , key, headers, length] of outlines) {
      if (offset >= nextOffset) break;
      const value = length === null ? null : values.subarray(start, start + length);
      records.push({ offset, appendedAtMs, key, value, headers });
      start += length ?? 0;
    }
    return { records, nextOffset };
  }

  selectPacked(from: number, until: number, { key, isFenced }: Sieve): PackedBatch {
    let count = Math.min(until - from, BATCH_RECORDS_MAX);
    while (count > 1 && this.#found(this.#size.get(from, from + count)) > BATCH_BYTES_MAX) count >>= 1;
    const { offsets, lengths, bytes } = this.#found(this.#packed.get(from, from + count, key, Number(isFenced)));
    let end = 0;
    return {
      offsets: new Float64Array(JSON.parse(offsets)),
      ends: new Uint32Array(JSON.parse(lengths).map((length: number) => (end += length))),
      bytes: bytes ?? new Uint8Array(),
      nextOffset: from + count,
    };
  }

  #found<T>(row: T | undefined): T {
    if (row === undefined) throw new Error(`the log has no row for the topic ${this.#topic}`);
    return row;
  }
}
