/** Syncs the SQLite log's commits to disk, off the main thread. */

import { closeSync, fdatasync, fdatasyncSync, openSync } from "node:fs";
import { promisify } from "node:util";
import type { Logger } from "pino";
import { sidecarPath } from "./files.ts";

/**
 * Makes an open database's commits durable, by syncing its write-ahead log. `synchronous = FULL` would do the same, but
 * on the thread that answers calls. SQLite's locks are on the main file, so closing a descriptor of the write-ahead log
 * does not drop them.
 */
export class Syncer {
  readonly #file: string;
  readonly #descriptor: number;
  readonly #logger: Logger;
  #failure: Error | null = null;

  constructor(databaseFile: string, logger: Logger) {
    this.#file = sidecarPath(databaseFile, "-wal");
    this.#logger = logger;
    this.#descriptor = openSync(this.#file, "r+");
    // A process that was killed may have left commits that are only in the kernel's cache.
    fdatasyncSync(this.#descriptor);
  }

  /**
   * Throws if any sync has failed. The failure is final, because the kernel may drop the unwritten pages and report the
   * next sync as a success.
   */
  throwIfFailed(): void {
    if (this.#failure) throw this.#failure;
  }

  async sync(): Promise<void> {
    await promisify(fdatasync)(this.#descriptor).catch((cause: Error) => {
      this.#failure = new Error(`cannot sync ${this.#file} (${cause.message}): fix the disk, and restart`, { cause });
      // Log it here, because callers treat a failed append as an outage, and retry silently.
      this.#logger.error({ err: this.#failure }, "the log takes no more records");
    });
    this.throwIfFailed();
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
