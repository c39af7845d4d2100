/** The end file, which is kept beside a SQLite database and shows whether its latest commits have been lost. */

import { randomUUID } from "node:crypto";
import {
  closeSync,
  existsSync,
  fdatasync,
  openSync,
  readFileSync,
  renameSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { isOutOfRoom } from "./errors.ts";
import { sidecarPath } from "./files.ts";

/**
 * The size of one copy of the contents. The file has two, in separate sectors, so that neither a torn write nor a
 * flipped bit loses it.
 */
const COPY_BYTES = 1024;
const CHECKSUM_CHARS = 8;
const SYNC_DELAY_MS = 1000;

/** How far each table of a database had been acknowledged, and when. */
export type Ends = { readonly atMs: number; readonly ends: Readonly<Record<string, number>> };

/**
 * Records how far a database must reach. SQLite treats a damaged or missing write-ahead log as one that a crash cut
 * short, and silently drops its commits. This file is written after a commit is synced and before it is acknowledged.
 * So it is never ahead of the disk, and the acknowledgement need not wait for its own sync. After a crash it is exact,
 * and after a power cut it may be a second behind.
 */
export class EndFile {
  readonly #descriptor: number;
  readonly #buffer = Buffer.alloc(2 * COPY_BYTES);
  #syncing: Promise<void> | null = null;
  #isOpen = true;

  /** Opens or creates the file. The database must already be on disk as far as `ends`. */
  constructor(databaseFile: string, ends: Ends["ends"]) {
    const file = sidecarPath(databaseFile, "-end");
    const found = readEnds(databaseFile);
    this.#fill(ends);
    if (found === "missing") {
      const draft = `${file}.${randomUUID()}.tmp`;
      writeFileSync(draft, this.#buffer, { mode: 0o600, flush: true });
      renameSync(draft, file);
    }
    this.#descriptor = openSync(file, "r+");
  }

  write(ends: Ends["ends"]): void {
    this.#fill(ends);
    try {
      writeSync(this.#descriptor, this.#buffer, 0, this.#buffer.length, 0);
    } catch (error) {
      // A copy-on-write file system needs free space even to overwrite. The commit stands, and the older end is still
      // true.
      if (!isOutOfRoom(error)) throw error;
    }
    this.#syncing ??= this.#syncSoon();
  }

  close(): void {
    this.#isOpen = false;
    closeSync(this.#descriptor);
  }

  async #syncSoon(): Promise<void> {
    await sleep(SYNC_DELAY_MS, undefined, { ref: false });
    this.#syncing = null;
    // A failure leaves an older end on disk, which is still true.
    if (this.#isOpen) fdatasync(this.#descriptor, () => {});
  }

  #fill(ends: Ends["ends"]): void {
    const json = JSON.stringify({ atMs: Date.now(), ends });
    this.#buffer.fill(" ", 0, COPY_BYTES).write(checksumOf(json) + json, "latin1");
    this.#buffer.copyWithin(COPY_BYTES, 0, COPY_BYTES);
  }
}

/**
 * Reads a database's end file. It is missing if the database was restored from a backup, or written by an earlier
 * release.
 */
export function readEnds(databaseFile: string): Ends | "missing" | "damaged" {
  const file = sidecarPath(databaseFile, "-end");
  if (!existsSync(file)) return "missing";
  const bytes = readFileSync(file);
  for (const start of [0, COPY_BYTES]) {
    const copy = bytes.toString("latin1", start, start + COPY_BYTES);
    const json = copy.slice(CHECKSUM_CHARS).trimEnd();
    if (json !== "" && copy.startsWith(checksumOf(json))) return JSON.parse(json);
  }
  return "damaged";
}

function checksumOf(json: string): string {
  return crc32(json).toString(16).padStart(CHECKSUM_CHARS, "0");
}
