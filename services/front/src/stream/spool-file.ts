/** The SQLite file behind the spool, with the checks that show whether it is damaged. */

import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { crc32 } from "node:zlib";
import {
  createPrivately,
  EndFile,
  FileDamaged,
  isCorruption,
  openShared,
  openToRead,
  readEnds,
  structuralProblems,
} from "@headgate/log";
import { isTopic, type Topic } from "@headgate/schemas";
import type { Database } from "better-sqlite3";

/** How long to wait for the file's lock. Fronts may share a data folder, and so a spool. */
const LOCK_WAIT_MS = 5000;

/** A record that must reach the log, and where in the log it belongs. */
type Spooled = { topic: Topic; partition: number; key: string; value: Buffer | null };
export type SpoolRow = Spooled & { id: number };

/** The rows that are whole, and what is wrong with the rest. */
type SpoolContents = { readonly rows: SpoolRow[]; readonly problems: string[] };

/** The spool's database, open for writing. */
export class SpoolFile {
  readonly #database: Database;
  readonly #endFile: EndFile;

  constructor(file: string) {
    createPrivately(file);
    const database = openShared(file, { timeout: LOCK_WAIT_MS });
    try {
      database.pragma("synchronous = FULL");
      database.transaction(() => ensureTable(database)).immediate();
      this.#endFile = new EndFile(file, { postings: lastId(database) });
    } catch (error) {
      database.close();
      throw error;
    }
    this.#database = database;
  }

  /** Adds records. All of them are on disk when this returns, and none if it throws. */
  insert(records: readonly Spooled[]): SpoolRow[] {
    const insert = this.#database.prepare(
      "INSERT INTO postings (topic, partition, key, value, checksum) VALUES (:topic, :partition, :key, :value, :checksum)",
    );
    const insertOne = (record: Spooled): SpoolRow => {
      const stored = { ...record, key: record.key.toWellFormed() };
      return { ...stored, id: Number(insert.run({ ...stored, checksum: checksumOf(stored) }).lastInsertRowid) };
    };
    const rows = this.#database.transaction(() => records.map(insertOne))();
    this.#endFile.write({ postings: lastId(this.#database) });
    return rows;
  }

  remove(ids: readonly number[]): void {
    const remove = this.#database.prepare("DELETE FROM postings WHERE id = ?");
    this.#database.transaction(() => {
      for (const id of ids) remove.run(id);
    })();
  }

  close(): void {
    this.#endFile.close();
    this.#database.close();
  }
}

/** Reads the spool without changing it. This works on a full disk too. */
export function inspectSpool(file: string): SpoolContents {
  const acknowledged = readEnds(file);
  const contents: SpoolContents = { rows: [], problems: [] };
  const { problems } = contents;
  let end = 0;
  try {
    if (existsSync(file) && statSync(file).size > 0) end = readRows(file, contents);
  } catch (error) {
    if (!isCorruption(error)) throw error;
    problems.push(`SQLite reports "${error.message}"`);
    return contents;
  }
  if (acknowledged === "damaged") problems.push(`${basename(file)}-end cannot be read`);
  else if (acknowledged !== "missing" && (acknowledged.ends.postings ?? 0) > end) {
    const until = new Date(acknowledged.atMs).toISOString();
    problems.push(`its last records, up to ${until}, are gone: it or ${basename(file)}-wal is damaged or missing`);
  }
  return contents;
}

/**
 * Reads the spool, and throws if it is damaged. A row is the only trace of a read that was answered in an outage, so
 * none may be skipped.
 */
export function readSpool(file: string): SpoolRow[] {
  const { rows, problems } = inspectSpool(file);
  if (problems.length > 0) throw new FileDamaged(file, problems);
  return rows;
}

/** Adds the file's rows and problems to the contents, and gives the highest id that the spool has ever had. */
function readRows(file: string, { rows, problems }: SpoolContents): number {
  const database = openToRead(file, LOCK_WAIT_MS);
  try {
    if (!database.prepare("SELECT 1 FROM sqlite_schema").get()) return 0;
    problems.push(...structuralProblems(database));
    const select = database.prepare<[], SpoolRow & { checksum?: number | null }>("SELECT * FROM postings ORDER BY id");
    for (const { checksum = null, ...row } of select.iterate()) {
      // The rows of release 0.1.0 have no checksum.
      const isWhole = isTopic(row.topic) && (checksum === null || checksum === checksumOf(row));
      if (isWhole) rows.push(row);
      else problems.push(`record ${row.id} has changed`);
    }
    return lastId(database);
  } finally {
    database.close();
  }
}

function ensureTable(database: Database): void {
  // AUTOINCREMENT, because fronts that share a data folder must never take another's row for one that they sent.
  database.exec(`CREATE TABLE IF NOT EXISTS postings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, partition INTEGER NOT NULL, key TEXT NOT NULL, value BLOB,
    checksum INTEGER
  )`);
  const hasChecksums = database.prepare("SELECT 1 FROM pragma_table_info('postings') WHERE name = 'checksum'").get();
  if (!hasChecksums) database.exec("ALTER TABLE postings ADD COLUMN checksum INTEGER");
}

function lastId(database: Database): number {
  return database.prepare<[], number>("SELECT seq FROM sqlite_sequence WHERE name = 'postings'").pluck().get() ?? 0;
}

function checksumOf({ topic, partition, key, value }: Spooled): number {
  const ofEnvelope = crc32(`${topic} ${partition} ${key}`);
  return Buffer.isBuffer(value) && value.length > 0 ? crc32(value, ofEnvelope) : ofEnvelope;
}
