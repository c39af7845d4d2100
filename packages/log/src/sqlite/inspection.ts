import type { Bounds, StoredRecord } from "../port.ts";
import type { LogReader } from "../reading.ts";
import { damageIn, namingFailures, problemsOf } from "./database.ts";
import { isLocked } from "./errors.ts";
import { openToRead } from "./files.ts";
import { needsMigration } from "./migration.ts";
import { tableName } from "./table.ts";

const BATCH_OFFSETS = 256;

type Row = Omit<StoredRecord, "headers"> & { readonly headers: string | null };

export type SqliteInspection = {
  readonly log: LogReader;
  /** False for a log that an earlier release wrote, until a server has opened it. */
  readonly hasChecksums: boolean;
  /** Says what is damaged. A quick check is the one that a start makes, and a full one reads every record. */
  findProblems(isFull: boolean): string[];
  close(): void;
};

/**
 * Opens the file to read, with no cleaning and no change of format, also while a server has it open. Null if it is
 * locked: by a server of an earlier release, or by one that started on a full disk.
 */
export function inspectSqliteLog(file: string): SqliteInspection | null {
  return namingFailures(file, () => {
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
  try {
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
      findProblems: (isFull) => namingFailures(file, () => problemsOf(file, damageIn(database, file, isFull))),
      close: () => void database.close(),
    };
  } catch (error) {
    database.close();
    throw error;
  }
}
