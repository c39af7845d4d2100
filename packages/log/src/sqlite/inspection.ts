/** Read-only access to a SQLite log, for `doctor`, `repair` and the checks at a start. */

import type { Bounds, LogReader, StoredRecord } from "../port.ts";
import { describeProblems, findLogDamage, withFileErrors } from "./database.ts";
import { isLocked } from "./errors.ts";
import { closeOnError, openToRead } from "./files.ts";
import { needsMigration } from "./migration.ts";
import { tableName } from "./table.ts";

const BATCH_OFFSETS = 256;

type Row = Omit<StoredRecord, "headers"> & { readonly headers: string | null };

/** A SQLite log that is open for reading and checking. */
export type SqliteInspection = {
  readonly log: LogReader;
  /** Whether the records have checksums. A log from an earlier release has none until a server has opened it. */
  readonly hasChecksums: boolean;
  /**
   * Describes any damage. A quick check is the same as a server makes at its start, and a full one reads every record.
   */
  findProblems(isFull: boolean): string[];
  close(): void;
};

/**
 * Opens a log for reading, with no cleaning and no migration, even while a server has it open. It gives null if the
 * file is locked, as it is by a server of an earlier release, or by one that started on a full disk.
 */
export function inspectSqliteLog(file: string): SqliteInspection | null {
  return withFileErrors(file, () => {
    try {
      return inspect(file);
    } catch (error) {
      if (isLocked(error)) return null;
      throw error;
    }
  });
}

function inspect(file: string): SqliteInspection {
  const database = openToRead(file);
  return closeOnError(database, () => {
    const log: LogReader = {
      partitionCount: () => 1,
      async bounds({ topic }) {
        const sql = `SELECT start_offset AS start, end_offset AS "end" FROM topics WHERE name = ?`;
        return database.prepare<[string], Bounds>(sql).get(topic) ?? { start: 0, end: 0 };
      },
      async *read({ topic }, { from, until }) {
        const between = database.prepare<[number, number], Row>(`
          SELECT offset, appended_at_ms AS appendedAtMs, key, headers, value FROM ${tableName(topic)}
          WHERE offset >= ? AND offset < ? ORDER BY offset
        `);
        for (let offset = from; offset < until; offset += BATCH_OFFSETS) {
          const nextOffset = Math.min(offset + BATCH_OFFSETS, until);
          const rows = between.all(offset, nextOffset);
          yield { records: rows.map((row) => ({ ...row, headers: JSON.parse(row.headers ?? "{}") })), nextOffset };
        }
      },
    };
    return {
      log,
      hasChecksums: !needsMigration(database),
      findProblems: (isFull) =>
        withFileErrors(file, () => describeProblems(file, findLogDamage(database, file, isFull))),
      close: () => void database.close(),
    };
  });
}
