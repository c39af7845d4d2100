/**
 * Finds damage in the files of the audit index. They are built from the log, so a damaged one is removed and built
 * again.
 */
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { closeAfter, isCorruption, isLocked, isOutOfRoom, openToRead, structuralProblems } from "@headgate/log";
import type { Logger } from "pino";

/**
 * The largest file that is checked at a start. A larger one gets no checksum, and only `doctor --full` checks its
 * pages, so that a start stays quick.
 */
const QUICK_BYTES_MAX = 64 * 1024 * 1024;

export type DamagedIndex = { readonly file: string; readonly problem: string };

/**
 * Lists the damaged index files. A file that a server has open is skipped, since that server rebuilds it when a read
 * fails.
 */
export function findDamagedIndexes(indexDir: string, isFull: boolean): DamagedIndex[] {
  const files = indexesIn(indexDir).filter((file) => isFull || isSmall(file));
  return files.flatMap((file) => problemsIn(file).map((problem) => ({ file, problem })));
}

/** Removes the damaged index files. Call it before the sinks service starts. */
export function removeDamagedIndexes(indexDir: string, logger: Logger): void {
  for (const { file, problem } of findDamagedIndexes(indexDir, false)) {
    logger.warn({ file, problem }, "the audit index is damaged, and is being rebuilt");
    for (const suffix of ["-wal", "-shm", "-checksum", ""]) rmSync(file + suffix, { force: true });
  }
  // Remove the checksums too, since the files are about to change.
  for (const file of indexesIn(indexDir)) rmSync(`${file}-checksum`, { force: true });
}

/**
 * Writes a checksum beside each index file, because SQLite alone does not notice a flipped bit in a row. Call it after
 * the sinks service has stopped.
 */
export function writeIndexChecksums(indexDir: string): void {
  for (const file of indexesIn(indexDir).filter((each) => isClosed(each) && isSmall(each))) {
    try {
      writeFileSync(`${file}-checksum`, checksumOf(file), { mode: 0o600 });
    } catch (error) {
      rmSync(`${file}-checksum`, { force: true });
      if (!isOutOfRoom(error)) throw error;
    }
  }
}

function problemsIn(file: string): string[] {
  if (isClosed(file) && existsSync(`${file}-checksum`)) {
    const isSame = readFileSync(`${file}-checksum`, "utf8") === checksumOf(file);
    return isSame ? [] : ["it has changed since the server stopped"];
  }
  try {
    return closeAfter(openToRead(file), structuralProblems);
  } catch (error) {
    if (isLocked(error)) return [];
    if (!isCorruption(error)) throw error;
    return [`SQLite reports "${error.message}"`];
  }
}

function indexesIn(indexDir: string): string[] {
  const names = existsSync(indexDir) ? readdirSync(indexDir) : [];
  return names.filter((name) => name.endsWith(".sqlite")).map((name) => join(indexDir, name));
}

function isSmall(file: string): boolean {
  return statSync(file).size <= QUICK_BYTES_MAX;
}

function isClosed(file: string): boolean {
  return !existsSync(`${file}-wal`);
}

function checksumOf(file: string): string {
  return String(crc32(readFileSync(file)));
}
