/** Copies what is intact in a damaged SQLite log into a new file, for `headgate repair`. */

import { existsSync, linkSync, realpathSync, renameSync, rmSync } from "node:fs";
import { TOPICS, type Topic } from "@headgate/schemas";
import type { Database } from "better-sqlite3";
import { pino } from "pino";
import { addChecksum } from "./checksums.ts";
import { LogClock } from "./clock.ts";
import { createSchema, openAsOnlyWriter, withFileErrors } from "./database.ts";
import { readEnds } from "./end-file.ts";
import { unlessCorrupt } from "./errors.ts";
import { asideName, closeAfter, closeOnError, openToRead, SUFFIXES } from "./files.ts";
import { createTable, insertStatement, isCompacted, tableName } from "./table.ts";
import { checkEnds, type Damage, intactRecords, topicRow } from "./verification.ts";

const STEP_BYTES_MAX = 8 * 1024 * 1024;

/** A copy of a damaged log, which can be completed and then put in the log's place. */
export type Salvage = {
  /**
   * The copy's path. It is a complete log, which may be opened and appended to, but must be closed before any method
   * below is called.
   */
  readonly file: string;
  /** The damage that was found, and so what the copy lacks. */
  readonly damage: readonly Damage[];
  /** Removes all the records of some compacted topics from the copy, for a caller that writes them anew. */
  empty(topics: readonly Topic[]): void;
  /** Puts the copy in the place of the log, and gives the name under which the log is kept. */
  replaceOriginal(): string;
  /** Closes the original log, and removes the copy unless it has replaced the original. */
  close(): void;
};

/**
 * Copies every intact record of a log, at its own offset, into a new file. No server can start on the log meanwhile.
 */
export function salvageSqliteLog(log: string): Salvage {
  const original = realpathSync(log);
  const file = `${original}.repaired`;
  const source = withFileErrors(log, () => openSource(original));
  const removeCopy = (): void => {
    for (const suffix of SUFFIXES) rmSync(file + suffix, { force: true });
  };
  const close = (): void => {
    source.close();
    removeCopy();
  };
  return closeOnError({ close }, () => {
    removeCopy();
    return {
      file,
      damage: withWriter(file, (copy) => copyLog(source, copy)),
      empty: (topics) => withWriter(file, (copy) => empty(copy, topics)),
      replaceOriginal: () => replace(original, file),
      close,
    };
  });
}

/**
 * Opens the damaged log for reading. Opening it as a writer first proves that no server has it. The writer closes while
 * the reader is open, and so does not change the files.
 */
function openSource(file: string): Database {
  return closeAfter(openAsOnlyWriter(file), () => openToRead(file));
}

function withWriter<T>(file: string, write: (database: Database) => T): T {
  return withFileErrors(file, () => closeAfter(openAsOnlyWriter(file), write));
}

function copyLog(source: Database, copy: Database): Damage[] {
  const damage: Damage[] = [];
  const report = (each: Damage): void => void damage.push(each);
  createSchema(copy);
  // Constructing the clock creates its table.
  new LogClock(copy, pino({ level: "silent" }));
  checkEnds(source, readEnds(source.name), report);
  for (const topic of TOPICS) copyTopic(source, copy, topic, report);
  for (const table of ["group_offsets", "clock"]) unlessCorrupt(() => copyTable(source, copy, table));
  return damage;
}

/** Copies one of the small tables that are not records. The log works without their rows, if those cannot be read. */
function copyTable(source: Database, copy: Database, table: string): void {
  const rows = source.prepare<[], unknown[]>(`SELECT * FROM ${table}`).raw().all();
  for (const row of rows) copy.prepare(`INSERT OR IGNORE INTO ${table} VALUES (${row.map(() => "?")})`).run(row);
}

function copyTopic(source: Database, copy: Database, topic: Topic, report: (damage: Damage) => void): void {
  const insert = insertStatement(copy, topic);
  const noteLoss = copy.prepare("INSERT INTO losses VALUES (?, ?, ?)");
  const row = topicRow(source, topic);
  let start = isCompacted(topic) ? 0 : row?.start;
  let [next, lastAtMs, sum, uncommittedBytes] = [start ?? 0, 0, 0, 0];
  const skipTo = (until: number): void => {
    if (until > next && !isCompacted(topic)) noteLoss.run(topic, next, until);
  };
  copy.exec("BEGIN");
  for (const record of intactRecords(source, topic, true, report)) {
    const { offset, atMs, bytes, key, headers, ofValue, checksum, value } = record;
    // A broken page can lead to the same record twice.
    if (offset < next) continue;
    if (start === undefined) [start, next] = [offset, offset];
    skipTo(offset);
    insert.run(offset, atMs, bytes, key, headers, ofValue, checksum, value);
    [next, lastAtMs, sum] = [offset + 1, atMs, addChecksum(sum, checksum)];
    uncommittedBytes += bytes;
    if (uncommittedBytes < STEP_BYTES_MAX) continue;
    copy.exec("COMMIT; BEGIN");
    uncommittedBytes = 0;
  }
  const end = row?.end ?? next;
  skipTo(end);
  copy
    .prepare(
      "UPDATE topics SET start_offset = ?, end_offset = ?, last_appended_at_ms = ?, records_checksum = ? WHERE name = ?",
    )
    .run(start ?? 0, end, row?.lastAtMs ?? lastAtMs, isCompacted(topic) ? sum : 0, topic);
  copy.exec("COMMIT");
}

function empty(copy: Database, topics: readonly Topic[]): void {
  for (const topic of topics) {
    createTable(copy, topic);
    copy.exec(`DELETE FROM ${tableName(topic)}`);
  }
}

/**
 * Puts the copy in the original's place. The old end file is replaced last, so a crash on the way leaves a log that is
 * refused, and never one that silently lacks records.
 */
function replace(original: string, copy: string): string {
  const aside = asideName(original);
  for (const suffix of ["", "-wal", "-end"])
    if (existsSync(original + suffix)) linkSync(original + suffix, aside + suffix);
  for (const suffix of ["-wal", "-shm"]) rmSync(original + suffix, { force: true });
  for (const suffix of ["", "-end"]) renameSync(copy + suffix, original + suffix);
  return aside;
}
