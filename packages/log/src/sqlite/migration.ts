/** Migrates a log that release 0.1.0 wrote (format 1) to format 2, which adds checksums. */

import { isTopic, type Topic } from "@headgate/schemas";
import type { Database } from "better-sqlite3";
import { addChecksum, type RecordColumns, recordChecksum, TOPIC_CHECKSUM, valueChecksum } from "./checksums.ts";
import { LOSSES_SCHEMA } from "./losses.ts";
import { isCompacted, RECORD_COLUMNS, tableName } from "./table.ts";

const STEP_RECORDS_MAX = 5000;
const STEP_BYTES_MAX = 8 * 1024 * 1024;

/** Whether some records still lack their checksums: the log is of format 1, or its migration was cut short. */
export function needsMigration(database: Database): boolean {
  const progress = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'migration'").get();
  return progress !== undefined || database.pragma("user_version", { simple: true }) === 1;
}

/**
 * Gives each record its checksums, in place. Each step is one transaction that also records the progress, so if the
 * process is killed, the next one goes on from there.
 */
export function migrate(database: Database): void {
  if (database.pragma("user_version", { simple: true }) === 1) database.transaction(() => addColumns(database))();
  const next = database.prepare<[], { topic: Topic; from: number }>(
    `SELECT topic, next_offset AS "from" FROM migration`,
  );
  const step = database.transaction(addChecksums);
  for (let todo = next.get(); todo; todo = next.get()) step(database, todo.topic, todo.from);
  database.transaction(() => database.exec(`UPDATE topics SET checksum = ${TOPIC_CHECKSUM}; DROP TABLE migration`))();
}

function addColumns(database: Database): void {
  database.exec(`
    ALTER TABLE topics ADD COLUMN records_checksum INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE topics ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
    ${LOSSES_SCHEMA}
    CREATE TABLE migration (topic TEXT PRIMARY KEY, next_offset INTEGER NOT NULL) STRICT;
    PRAGMA user_version = 2;
  `);
  for (const topic of database.prepare<[], string>("SELECT name FROM topics").pluck().all().filter(isTopic)) {
    database.exec(`
      ALTER TABLE ${tableName(topic)} ADD COLUMN value_checksum INTEGER;
      ALTER TABLE ${tableName(topic)} ADD COLUMN checksum INTEGER;
      INSERT INTO migration VALUES ('${topic}', 0);
    `);
  }
}

function addChecksums(database: Database, topic: Topic, from: number): void {
  const table = tableName(topic);
  const select = database.prepare<[number], RecordColumns & { value: Buffer | null }>(
    `SELECT ${RECORD_COLUMNS} FROM ${table} WHERE offset >= ? ORDER BY offset LIMIT ${STEP_RECORDS_MAX}`,
  );
  const checksums: [ofValue: number, ofRecord: number, offset: number][] = [];
  let [bytes, sum, until] = [0, 0, from];
  for (const row of select.iterate(from)) {
    const ofValue = valueChecksum(row.offset, row.value);
    const ofRecord = recordChecksum(topic, row, ofValue);
    checksums.push([ofValue, ofRecord, row.offset]);
    [bytes, sum, until] = [bytes + row.bytes, addChecksum(sum, ofRecord), Math.max(until, row.offset + 1)];
    if (bytes >= STEP_BYTES_MAX) break;
  }
  const update = database.prepare(`UPDATE ${table} SET value_checksum = ?, checksum = ? WHERE offset = ?`);
  for (const each of checksums) update.run(each);
  if (isCompacted(topic)) {
    database.exec(
      `UPDATE topics SET records_checksum = (records_checksum + ${sum}) & 0xffffffff WHERE name = '${topic}'`,
    );
  }
  if (until === from) database.exec(`DELETE FROM migration WHERE topic = '${topic}'`);
  else database.exec(`UPDATE migration SET next_offset = ${until} WHERE topic = '${topic}'`);
}
