import { closeSync, fdatasync, fdatasyncSync, openSync } from "node:fs";
import { promisify } from "node:util";
import type { Logger } from "pino";
import { companionOf } from "./files.ts";

/**
 * Makes an open database's commits durable. `synchronous = FULL` would sync the same file, on the thread that answers
 * calls. SQLite's locks are on the main file, so a descriptor of this one can be closed without dropping them.
 */
export class Syncer {
  readonly #file: string;
  readonly #descriptor: number;
  readonly #logger: Logger;
  #failure: Error | null = null;

  constructor(databaseFile: string, logger: Logger) {
    this.#file = companionOf(databaseFile, "-wal");
    this.#logger = logger;
    this.#descriptor = openSync(this.#file, "r+");
    // A process that was killed may have left commits that only the kernel's cache holds.
    fdatasyncSync(this.#descriptor);
  }

  /** After a failed sync the kernel may drop those pages and report the next as sound, so the failure is final. */
  throwIfFailed(): void {
    if (this.#failure) throw this.#failure;
  }

  async sync(): Promise<void> {
    await promisify(fdatasync)(this.#descriptor).catch((cause: Error) => {
      this.#failure = new Error(`cannot sync ${this.#file} (${cause.message}): mend the disk, and restart`, { cause });
      // Those who append take a failure for an outage, and try again in silence.
      this.#logger.error({ err: this.#failure }, "the log takes no more records");
    });
    this.throwIfFailed();
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
