/** The state of one read of the SQLite log. */

import type { Batch, StoredRecord } from "../port.ts";
import { Wakeup } from "../wakeup.ts";
import type { InsertedBatch } from "./table.ts";

const BUFFERED_BYTES_MAX = 1024 * 1024;
const BUFFERED_RECORDS_MAX = 2048;

/**
 * One reader's offset, and its buffer. A reader that follows the end is handed each commit's records, so it need not
 * read them back from the table.
 */
export class Reader {
  offset: number;
  readonly wakeup = new Wakeup();
  readonly #isFollower: boolean;
  #buffered: StoredRecord[] = [];
  #bytes = 0;

  constructor(offset: number, isFollower: boolean) {
    this.offset = offset;
    this.#isFollower = isFollower;
  }

  /**
   * Buffers newly committed records. If they are not the reader's next, or do not fit, it will read them from the table
   * instead.
   */
  offer({ offset, records, bytes }: InsertedBatch): void {
    if (!this.#isFollower || offset !== this.offset + this.#buffered.length) return;
    if (this.#bytes + bytes > BUFFERED_BYTES_MAX || this.#buffered.length + records.length > BUFFERED_RECORDS_MAX)
      return;
    this.#buffered.push(...records);
    this.#bytes += bytes;
  }

  take(): Batch | null {
    const records = this.#buffered;
    if (records.length === 0) return null;
    [this.#buffered, this.#bytes] = [[], 0];
    return { records, nextOffset: this.offset + records.length };
  }
}
