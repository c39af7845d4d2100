/** Finds damage in the audit views. They are made from the log, so a damaged one is removed and built again. */
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { isCorruption, isLocked, isOutOfRoom, openToRead, structuralProblems } from "@headgate/log";
import type { Logger } from "pino";

/** A larger view gets no checksum, and only `doctor --full` looks at its pages, so that a start stays quick. */
const QUICK_BYTES_MAX = 64 * 1024 * 1024;

export type DamagedView = { readonly file: string; readonly problem: string };

/** A view that a server has open is passed over, since that server rebuilds it when a read fails. */
export function damagedViews(viewDir: string, isFull: boolean): DamagedView[] {
  const files = viewsIn(viewDir).filter((file) => isFull || isSmall(file));
  return files.flatMap((file) => problemsIn(file).map((problem) => ({ file, problem })));
}

export function removeDamagedViews(viewDir: string, logger: Logger): void {
  for (const { file, problem } of damagedViews(viewDir, false)) {
    logger.warn({ file, problem }, "the audit view is damaged, and is being rebuilt");
    for (const suffix of ["-wal", "-shm", "-checksum", ""]) rmSync(file + suffix, { force: true });
  }
  // The views are about to change.
  for (const file of viewsIn(viewDir)) rmSync(`${file}-checksum`, { force: true });
}

/** For when the sinks service has stopped. SQLite alone does not notice a flipped bit in a row. */
export function noteViewChecksums(viewDir: string): void {
  for (const file of viewsIn(viewDir).filter((each) => isClosed(each) && isSmall(each))) {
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
    const database = openToRead(file);
    try {
      return structuralProblems(database);
    } finally {
      database.close();
    }
  } catch (error) {
    if (isLocked(error)) return [];
    if (!isCorruption(error)) throw error;
    return [`SQLite reports "${error.message}"`];
  }
}

function viewsIn(viewDir: string): string[] {
  const names = existsSync(viewDir) ? readdirSync(viewDir) : [];
  return names.filter((name) => name.endsWith(".sqlite")).map((name) => join(viewDir, name));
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
