import Sqlite from "better-sqlite3";
import type { Bounds, NewRecord } from "../port.ts";
import type { LogReader } from "../reading.ts";
import { tableName } from "./table.ts";

const BATCH_OFFSETS = 256;

export type SqliteInspection = { readonly log: LogReader; close(): void };

/** Opens the file to read, with no cleaning and no change of format. Null if a server holds its lock. */
export function inspectSqliteLog(file: string): SqliteInspection | null {
  // Not `readonly`, which would leave files of shared memory behind.
  const database = new Sqlite(file, { timeout: 0, fileMustExist: true });
  try {
    database.pragma("locking_mode = EXCLUSIVE");
    database.pragma("query_only = ON");
    const bounds = database.prepare<[string], Bounds>(
      `SELECT start_offset AS start, end_offset AS "end" FROM topics WHERE name = ?`,
    );
    const log: LogReader = {
      partitionCount: () => 1,
      bounds: async ({ topic }) => bounds.get(topic) ?? { start: 0, end: 0 },
      async *read({ topic }, { from, until }) {
        const between = database.prepare<[number, number], NewRecord>(
          `SELECT key, value FROM ${tableName(topic)} WHERE offset >= ? AND offset < ? ORDER BY offset`,
        );
        for (let offset = from; offset < until; offset += BATCH_OFFSETS) {
          yield { records: between.all(offset, Math.min(offset + BATCH_OFFSETS, until)) };
        }
      },
    };
    return { log, close: () => void database.close() };
  } catch (error) {
    database.close();
    if (error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY") return null;
    throw error;
  }
}
