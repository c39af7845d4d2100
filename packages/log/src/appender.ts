/** Batching and retries on top of `Log.append`. */

import { Backoff } from "@headgate/common/backoff";
import { checkBytes, checkPartition, nameOf, recordBytes } from "./checks.ts";
import type { Log, NewRecord, Partition } from "./port.ts";

const BATCH_BYTES_MAX = 1024 * 1024;
const RETRY_BACKOFF = { minMs: 20, maxMs: 320 };

type Abortable = { readonly aborted: boolean };

type Entry = {
  readonly record: NewRecord;
  readonly bytes: number;
  readonly signal: Abortable | undefined;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
};

type Queue = { readonly to: Partition; waiting: Entry[] };

/**
 * Gathers single records into batches, in order, with one append in flight for each partition. It retries appends whose
 * outcome is unknown, so a record may be written twice. Use it only for records that carry an id of their own.
 */
export class Appender {
  readonly #log: Pick<Log, "append" | "partitionCount">;
  /** A partition has a queue only while it is being drained. */
  readonly #queues = new Map<string, Queue>();
  readonly #closing = new AbortController();

  constructor(log: Pick<Log, "append" | "partitionCount">) {
    this.#log = log;
  }

  /**
   * Queues a record, and resolves once it is durable. After a failed append, the record is dropped if `signal` has
   * aborted.
   */
  append(to: Partition, record: NewRecord, signal?: Abortable): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#closing.signal.throwIfAborted();
      const bytes = recordBytes(record);
      // A bad record is refused here. In a batch it would be retried for ever, and block the records behind it.
      checkPartition(this.#log, to);
      checkBytes(to, bytes);
      this.#queueFor(to).waiting.push({ record, bytes, signal, resolve, reject });
    });
  }

  /** Rejects the records that are waiting. Those in flight get that append's outcome. */
  close(): void {
    this.#closing.abort(new Error("the appender is closed"));
    for (const queue of this.#queues.values()) this.#rejectWaiting(queue);
  }

  #queueFor(to: Partition): Queue {
    const name = nameOf(to);
    const draining = this.#queues.get(name);
    if (draining !== undefined) return draining;
    const queue: Queue = { to, waiting: [] };
    this.#queues.set(name, queue);
    setImmediate(() => this.#drain(queue));
    return queue;
  }

  async #drain(queue: Queue): Promise<void> {
    const backoff = new Backoff(RETRY_BACKOFF);
    while (queue.waiting.length > 0) {
      const batch = takeBatch(queue.waiting);
      const records = batch.map((entry) => entry.record);
      try {
        await this.#log.append(queue.to, records);
        for (const entry of batch) entry.resolve();
        backoff.reset();
      } catch (cause) {
        queue.waiting = batch.concat(queue.waiting);
        await backoff.wait(this.#closing.signal);
        if (this.#closing.signal.aborted) this.#rejectWaiting(queue);
        else dropAborted(queue, cause);
      }
    }
    this.#queues.delete(nameOf(queue.to));
  }

  #rejectWaiting(queue: Queue): void {
    for (const entry of queue.waiting.splice(0)) entry.reject(this.#closing.signal.reason);
  }
}

function takeBatch(waiting: Entry[]): Entry[] {
  let count = 0;
  let bytes = 0;
  for (const entry of waiting) {
    bytes += entry.bytes;
    if (count > 0 && bytes > BATCH_BYTES_MAX) break;
    count += 1;
  }
  return waiting.splice(0, count);
}

function dropAborted(queue: Queue, cause: unknown): void {
  const error = new Error(`gave up appending to ${nameOf(queue.to)}`, { cause });
  for (const entry of queue.waiting) if (entry.signal?.aborted) entry.reject(error);
  queue.waiting = queue.waiting.filter((entry) => !entry.signal?.aborted);
}
