import { chmodSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";

const FORMAT_VERSION = 1;
const WAL_BYTES_KEPT = 32 * 1024 * 1024;

const SCHEMA = `
  CREATE TABLE topics (
    name TEXT PRIMARY KEY,
    start_offset INTEGER NOT NULL DEFAULT 0,
    end_offset INTEGER NOT NULL DEFAULT 0,
    compacted_until INTEGER NOT NULL DEFAULT 0,
    last_appended_at_ms INTEGER NOT NULL DEFAULT 0
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE group_offsets (
    group_name TEXT,
    topic TEXT,
    next_offset INTEGER NOT NULL,
    PRIMARY KEY (group_name, topic)
  ) STRICT, WITHOUT ROWID;
  PRAGMA user_version = ${FORMAT_VERSION};
`;

/** Opens the log's file and locks it until it is closed or the process dies. */
export function openDatabase(file: string): Database {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // An existing file is not opened here: closing any descriptor of a file drops this process's POSIX locks on it.
  if (existsSync(file)) chmodSync(file, 0o600);
  else writeFileSync(file, "", { flag: "a", mode: 0o600 });

  const database = new Sqlite(file, { timeout: 0 });
  try {
    database.pragma("locking_mode = EXCLUSIVE");
    database.pragma("journal_mode = WAL");
    // This syncs all but commits, which `Syncer` does without holding up the thread.
    database.pragma("synchronous = NORMAL");
    // On macOS a plain fsync leaves the data in the drive's cache.
    database.pragma("fullfsync = ON");
    database.pragma(`journal_size_limit = ${WAL_BYTES_KEPT}`);
    database.transaction(() => ensureFormat(database, file)).exclusive();
    return database;
  } catch (error) {
    database.close();
    if (!(error instanceof Sqlite.SqliteError)) throw error;
    const reason = error.code === "SQLITE_BUSY" ? "another process is using it" : error.message;
    throw new Error(`cannot open the log ${file}: ${reason}`, { cause: error });
  }
}

function ensureFormat(database: Database, file: string): void {
  const version = Number(database.pragma("user_version", { simple: true }));
  if (version === 0) database.exec(SCHEMA);
  if (version > FORMAT_VERSION) {
    throw new Error(
      `cannot open the log ${file}: a newer Headgate wrote it in format ${version}, and this one reads ${FORMAT_VERSION}`,
    );
  }
}
