/** Opens the SQLite log's file: checks it for damage, locks it, and creates or migrates its schema. */

import { existsSync } from "node:fs";
import { TOPICS } from "@headgate/schemas";
import Sqlite, { type Database } from "better-sqlite3";
import type { Logger } from "pino";
import { readEnds } from "./end-file.ts";
import { DiskFull, FileDamaged, isCorruption, isLocked, isOutOfRoom } from "./errors.ts";
import { closeAfter, closeOnError, createPrivately, openShared, openToRead } from "./files.ts";
import { LOSSES_SCHEMA } from "./losses.ts";
import { migrate, needsMigration } from "./migration.ts";
import { createTable } from "./table.ts";
import { checkEnds, type Damage, describeDamage, findDamage } from "./verification.ts";

const FORMAT_VERSION = 2;
const WAL_BYTES_KEPT = 32 * 1024 * 1024;
const PROBLEMS_SHOWN_MAX = 10;

const SCHEMA = `
  CREATE TABLE topics (
    name TEXT PRIMARY KEY,
    start_offset INTEGER NOT NULL DEFAULT 0,
    end_offset INTEGER NOT NULL DEFAULT 0,
    compacted_until INTEGER NOT NULL DEFAULT 0,
    last_appended_at_ms INTEGER NOT NULL DEFAULT 0,
    records_checksum INTEGER NOT NULL DEFAULT 0,
    checksum INTEGER NOT NULL DEFAULT 0
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE group_offsets (
    group_name TEXT,
    topic TEXT,
    next_offset INTEGER NOT NULL,
    PRIMARY KEY (group_name, topic)
  ) STRICT, WITHOUT ROWID;
  ${LOSSES_SCHEMA}
  PRAGMA user_version = ${FORMAT_VERSION};
`;

/**
 * Checks the log's file, opens it, and keeps other writers out until it is closed or the process dies. A damaged file
 * is left as it was found.
 */
export function openDatabase(file: string, logger: Logger): Database {
  return withFileErrors(file, () => {
    refuseDamage(file);
    const database = openAsOnlyWriter(file);
    return closeOnError(database, () => {
      if (formatOf(database) === 0) database.transaction(() => createSchema(database))();
      if (needsMigration(database)) {
        logger.warn({ file }, "adding checksums to the log, which is done once and takes a while on a large log");
        migrate(database);
      }
      return database;
    });
  });
}

/** Runs `open`, and turns SQLite's errors into ones that name the file and the cause. */
export function withFileErrors<T>(file: string, open: () => T): T {
  try {
    return open();
  } catch (cause) {
    if (isCorruption(cause)) throw new FileDamaged(file, [`SQLite reports "${cause.message}"`], { cause });
    if (isOutOfRoom(cause)) throw new DiskFull(file, cause);
    if (!(cause instanceof Sqlite.SqliteError)) throw cause;
    const reason = isLocked(cause) ? "another process is using it" : cause.message;
    throw new Error(`cannot open the log ${file}: ${reason}`, { cause });
  }
}

/** Checks a log for damage. A log that is missing or empty is damaged only if its end file says that it had records. */
export function findLogDamage(database: Database | null, file: string, isFull: boolean): Damage[] {
  if (database && formatOf(database) !== 0) return findDamage(database, isFull || needsMigration(database));
  const found: Damage[] = [];
  checkEnds(null, readEnds(file), (damage) => found.push(damage));
  return found;
}

/** Describes the first few pieces of damage, and counts the rest. */
export function describeProblems(file: string, damage: readonly Damage[]): string[] {
  const shown = damage.slice(0, PROBLEMS_SHOWN_MAX).map((each) => describeDamage(file, each));
  return damage.length > shown.length ? [...shown, `and ${damage.length - shown.length} more`] : shown;
}

/** Opens a database for writing, and fails if another process has it open. Others may read it afterwards. */
export function openAsOnlyWriter(file: string): Database {
  createPrivately(file);
  const database = openShared(file, { timeout: 0 });
  return closeOnError(database, () => {
    // This mode syncs everything except commits, which `Syncer` syncs without blocking the thread.
    database.pragma("synchronous = NORMAL");
    // On macOS a plain fsync leaves the data in the drive's cache.
    database.pragma("fullfsync = ON");
    database.pragma(`journal_size_limit = ${WAL_BYTES_KEPT}`);
    database.pragma("temp_store = MEMORY");
    // Every open connection holds a shared lock, so the exclusive one proves that there is no other. Going back to a
    // shared lock lets `doctor` read, and still stops the next writer here. A transaction makes each mode take effect.
    for (const mode of ["EXCLUSIVE", "NORMAL"]) database.exec(`PRAGMA locking_mode = ${mode}; BEGIN EXCLUSIVE; COMMIT`);
    return database;
  });
}

export function createSchema(database: Database): void {
  database.exec(SCHEMA);
  for (const topic of TOPICS) createTable(database, topic);
}

function refuseDamage(file: string): void {
  const database = existsSync(file) ? openToRead(file) : null;
  const damage = closeAfter(database, () => findLogDamage(database, file, false));
  if (damage.length > 0) throw new FileDamaged(file, describeProblems(file, damage));
}

function formatOf(database: Database): number {
  const version = Number(database.pragma("user_version", { simple: true }));
  if (version <= FORMAT_VERSION) return version;
  throw new Error(
    `cannot open the log ${database.name}: a newer Headgate wrote it in format ${version}, and this one reads ${FORMAT_VERSION}`,
  );
}
