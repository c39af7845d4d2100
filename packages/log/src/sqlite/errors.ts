/** The errors of SQLite files, and tests that classify SQLite's own errors. */

import Sqlite from "better-sqlite3";

/** A file no longer contains what was written to it. Each problem is a phrase that says what is wrong, and where. */
export class FileDamaged extends Error {
  readonly file: string;
  readonly problems: readonly string[];

  constructor(file: string, problems: readonly string[], options?: ErrorOptions) {
    super(`${file} is damaged: ${problems.join("; ")}`, options);
    this.file = file;
    this.problems = problems;
  }
}

/** A write failed because the disk, a quota or a limit on the file's size left no room. It may work later. */
export class DiskFull extends Error {
  constructor(file: string, cause: unknown) {
    super(`cannot write to ${file}: the disk is full`, { cause });
  }
}

/** SQLite reports a quota, a size limit and a WAL index that cannot grow as I/O errors, and not as SQLITE_FULL. */
const NO_ROOM_CODES = /^(ENOSPC|EDQUOT|EFBIG|SQLITE_(FULL|IOERR_WRITE|IOERR_SHMOPEN|IOERR_SHMSIZE))$/;

/** Whether a write failed because the disk, a quota or a limit on the file's size left no room. */
export function isOutOfRoom(error: unknown): boolean {
  return error instanceof Error && "code" in error && NO_ROOM_CODES.test(String(error.code));
}

/**
 * Whether SQLite failed because the file is damaged. Our statements are fixed, so even a plain SQLITE_ERROR means that
 * the file's schema has changed.
 */
export function isCorruption(error: unknown): error is Error {
  return (
    error instanceof Sqlite.SqliteError && /^SQLITE_(CORRUPT|NOTADB|ERROR|TOOBIG|IOERR_SHORT_READ)/.test(error.code)
  );
}

/** Whether SQLite failed because another connection has locked the file. */
export function isLocked(error: unknown): boolean {
  return error instanceof Sqlite.SqliteError && error.code.startsWith("SQLITE_BUSY");
}

/** Runs a read, and gives undefined if it fails because the file is damaged. */
export function unlessCorrupt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!isCorruption(error)) throw error;
    return undefined;
  }
}
