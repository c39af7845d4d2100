/** Opens the audit index's SQLite file, and defines its tables. */

import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";

/**
 * Raise this when the tables, search terms, call statistics or the fields of an audit event change. Every index is then
 * rebuilt.
 */
export const LAYOUT_VERSION = 3;
const WAL_BYTES_KEPT = 8 * 1024 * 1024;

/**
 * Events are numbered in log order and stored in compressed chunks. FTS5 serves as an inverted index from terms to
 * numbers. It can intersect any set of terms, whereas B-trees would need an index for each combination. The one row of
 * `mark` identifies the last decision that was indexed.
 */
const SCHEMA = `
  CREATE TABLE chunks (
    last_number INTEGER PRIMARY KEY,
    last_offset INTEGER NOT NULL,
    lines BLOB NOT NULL
  ) STRICT;
  CREATE INDEX chunks_by_offset ON chunks (last_offset);
  CREATE TABLE time_reversals (number INTEGER PRIMARY KEY) STRICT;
  CREATE VIRTUAL TABLE postings USING fts5 (terms, content = '', columnsize = 0, detail = none, tokenize = ascii);
  CREATE TABLE mark (
    only INTEGER PRIMARY KEY,
    offset INTEGER NOT NULL,
    hash BLOB NOT NULL,
    next_number INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE rollups (
    tenant TEXT NOT NULL,
    span_ms INTEGER NOT NULL,
    start_ms INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    counts TEXT NOT NULL,
    names TEXT NOT NULL,
    PRIMARY KEY (tenant, span_ms, start_ms)
  ) STRICT;
  PRAGMA user_version = ${LAYOUT_VERSION};
`;

/** Thrown when the file is damaged, has another layout or belongs to another log. */
export class UnusableIndex extends Error {}

/** Whether rebuilding the index would fix this error. It would not fix a full disk or a lock. */
export function needsRebuild(error: unknown): boolean {
  if (error instanceof UnusableIndex) return true;
  return error instanceof Sqlite.SqliteError && /^SQLITE_(CORRUPT|NOTADB|ERROR|CONSTRAINT)/.test(error.code);
}

/** Opens or creates the file, and locks it until it is closed or the process dies. */
export function openDatabase(file: string): Database {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  if (existsSync(file)) {
    chmodSync(file, 0o600);
  } else {
    removeDatabase(file);
    writeFileSync(file, "", { flag: "a", mode: 0o600 });
  }
  const database = new Sqlite(file, { timeout: 0 });
  try {
    database.pragma("locking_mode = EXCLUSIVE");
    database.pragma("journal_mode = WAL");
    // Whatever a power cut loses is read from the log again.
    database.pragma("synchronous = NORMAL");
    database.pragma(`journal_size_limit = ${WAL_BYTES_KEPT}`);
    database.transaction(() => ensureLayout(database)).exclusive();
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

export function removeDatabase(file: string): void {
  for (const path of [`${file}-wal`, file]) rmSync(path, { force: true });
}

function ensureLayout(database: Database): void {
  const version = database.pragma("user_version", { simple: true });
  if (version === 0) database.exec(SCHEMA);
  else if (version !== LAYOUT_VERSION)
    throw new UnusableIndex(`its layout is version ${version}, not ${LAYOUT_VERSION}`);
}
