import type { Batch, StoredRecord } from "../port.ts";
import { Wakeup } from "../waiting.ts";
import type { Landed } from "./table.ts";

const HANDED_BYTES_MAX = 1024 * 1024;
const HANDED_RECORDS_MAX = 2048;

/** One reader's place. A follower that keeps up is handed each commit's records, and need not read them back. */
export class Reader {
  offset: number;
  readonly wakeup = new Wakeup();
  readonly #isFollower: boolean;
  #handed: StoredRecord[] = [];
  #bytes = 0;

  constructor(offset: number, isFollower: boolean) {
    this.offset = offset;
    this.#isFollower = isFollower;
  }

  /** What does not follow on, or does not fit, is left for the reader to find in the table. */
  offer({ offset, records, bytes }: Landed): void {
    if (!this.#isFollower || offset !== this.offset + this.#handed.length) return;
    if (this.#bytes + bytes > HANDED_BYTES_MAX || this.#handed.length + records.length > HANDED_RECORDS_MAX) return;
    this.#handed.push(...records);
    this.#bytes += bytes;
  }

  take(): Batch | null {
    const records = this.#handed;
    if (records.length === 0) return null;
    [this.#handed, this.#bytes] = [[], 0];
    return { records, nextOffset: this.offset + records.length };
  }
}
