/**
 * Creates, opens and renames SQLite databases, together with their sidecar files. The log, the spool and the audit
 * index all use it.
 */

import { chmodSync, existsSync, mkdirSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";
import { isCorruption, isOutOfRoom } from "./errors.ts";

const SIDECAR_SUFFIXES = ["-wal", "-shm", "-end"] as const;
/** What is added to a database's name to give each of its files. */
export const SUFFIXES = ["", ...SIDECAR_SUFFIXES] as const;

/** The path of a database's sidecar file. SQLite follows a symbolic link, and keeps its sidecars beside the target. */
export function sidecarPath(file: string, suffix: (typeof SIDECAR_SUFFIXES)[number]): string {
  return (existsSync(file) ? realpathSync(file) : file) + suffix;
}

/**
 * Creates the file if it is missing, and makes it accessible to its owner only. SQLite gives new sidecars the same
 * mode.
 */
export function createPrivately(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // An existing file is not opened here: closing any descriptor of a file drops this process's POSIX locks on it.
  if (!existsSync(file)) writeFileSync(file, "", { flag: "a", mode: 0o600 });
  for (const path of [file, ...SIDECAR_SUFFIXES.map((suffix) => sidecarPath(file, suffix))]) {
    if (existsSync(path) && (statSync(path).mode & 0o777) !== 0o600) chmodSync(path, 0o600);
  }
}

/**
 * Opens a database so that other processes can have it open too. That needs a file of shared memory, so on a full disk
 * this process locks the database for itself instead.
 */
export function openShared(file: string, options: Sqlite.Options): Database {
  try {
    return open(file, options, "NORMAL");
  } catch (error) {
    if (!isOutOfRoom(error)) throw error;
    return open(file, { ...options, readonly: false }, "EXCLUSIVE");
  }
}

/**
 * Opens a database without changing it. A writable connection moves the write-ahead log into the main file when it
 * closes, which would spread any damage, so the connection is read-only if there is such a log. If there is none it is
 * writable, because a read-only one would leave new sidecars behind.
 */
export function openToRead(file: string, lockWaitMs = 0): Database {
  const readonly = existsSync(sidecarPath(file, "-wal"));
  const database = openShared(file, { timeout: lockWaitMs, fileMustExist: true, readonly });
  database.pragma("query_only = ON");
  return database;
}

function open(file: string, options: Sqlite.Options, lockingMode: "NORMAL" | "EXCLUSIVE"): Database {
  const database = new Sqlite(file, options);
  return closeOnError(database, () => {
    database.pragma(`locking_mode = ${lockingMode}`);
    if (!options.fileMustExist) database.pragma("journal_mode = WAL");
    // The first read is what opens the write-ahead log.
    database.pragma("user_version");
    return database;
  });
}

/**
 * Lists what SQLite's own integrity check finds wrong with the pages and indexes of one table, or of the whole file.
 */
export function structuralProblems(database: Database, table?: string): string[] {
  try {
    const pragma = table === undefined ? "PRAGMA integrity_check(1)" : `PRAGMA integrity_check(${table})`;
    const [first = "ok"] = database.prepare<[], string>(pragma).pluck().all();
    return first === "ok" ? [] : [`SQLite reports "${first.split("\n").at(-1)}"`];
  } catch (error) {
    if (!isCorruption(error)) throw error;
    return [`SQLite reports "${error.message}"`];
  }
}

/** Renames a damaged database and its sidecars, and gives the new name. */
export function setAside(file: string): string {
  const target = existsSync(file) ? realpathSync(file) : file;
  const aside = asideName(target);
  for (const suffix of SUFFIXES) if (existsSync(target + suffix)) renameSync(target + suffix, aside + suffix);
  return aside;
}

/** The name under which a damaged file is kept. */
export function asideName(file: string): string {
  return `${file}.damaged-${new Date().toISOString().replace(/[-:.]/g, "")}`;
}

/** Runs the remaining steps of opening something, and closes it if they throw. */
export function closeOnError<T>(opened: { close(): unknown }, finishOpening: () => T): T {
  try {
    return finishOpening();
  } catch (error) {
    opened.close();
    throw error;
  }
}

/** Does synchronous work on an open database, and closes it however the work ends. */
export function closeAfter<Opened extends Database | null, T>(database: Opened, work: (database: Opened) => T): T {
  try {
    return work(database);
  } finally {
    database?.close();
  }
}
