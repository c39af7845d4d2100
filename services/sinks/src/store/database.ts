import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";

/** Raise it when the tables, terms, tallies or the fields of an audit event change. Every view is then rebuilt. */
export const LAYOUT_VERSION = 3;
const WAL_BYTES_KEPT = 8 * 1024 * 1024;

/**
 * Events are numbered in the log's order and stored in compressed chunks. FTS5 serves as an inverted index from terms
 * to numbers: it intersects any set of terms by skipping, which B-trees would need an index per combination for.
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

/** The file is of no use as it is. */
export class Unusable extends Error {}

/** As against a full disk or a lock, which a rebuild would not cure. */
export function callsForRebuild(error: unknown): boolean {
  if (error instanceof Unusable) return true;
  return error instanceof Sqlite.SqliteError && /^SQLITE_(CORRUPT|NOTADB|ERROR|CONSTRAINT)/.test(error.code);
}

/** Locks the file until it is closed or the process dies. */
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
    // What a power cut takes is read from the log again.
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
  else if (version !== LAYOUT_VERSION) throw new Unusable(`its layout is version ${version}, not ${LAYOUT_VERSION}`);
}
